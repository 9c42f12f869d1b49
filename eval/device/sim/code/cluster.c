// Addresses in the shared memory of a cluster's other blocks.
#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/memory.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/rules.h"
#include "eval/device/sim/code/special.h"

// A rank past the last is a fault only once the address is used, as compilers hoist `mapa`.
static void decode_map(Decoder *d, uint32_t unused UNUSED) {
  Type type = d->types[0];
  bool generic = decode_space(d) == SPACE_GENERIC;
  Ref address = decode_input(d, 1, type), rank = decode_input(d, 2, TYPE_U32);
  Ref exists = APPLY(d, LANE_LESS, rank, decode_special(d, "%cluster_nctarank"));
  Ref peer = APPLY(d, LANE_SELECT, emit_with(d, LANE_ADD, rank, 1), emit_constant(d, NO_SUCH_PEER),
                   exists);
  Ref own = APPLY(d, LANE_EQUAL, rank, emit_special(d, SPECIAL_RANK));
  peer = emit_with(d, LANE_SHL, APPLY(d, LANE_SELECT, ZERO, peer, own), PEER_SHIFT);
  Ref mapped = APPLY(d, LANE_OR, emit_with(d, LANE_AND, address, (1U << PEER_SHIFT) - 1), peer);
  if (type_bits(type) == 64) mapped = emit_with(d, LANE_PACK32, mapped, generic * SHARED_WINDOW);
  decode_output(d, mapped, type);
}

static void decode_rank(Decoder *d, uint32_t unused UNUSED) {
  decode_space(d);
  Ref address = decode_input(d, 1, d->types[0]);
  Ref other = emit_with(d, LANE_SUB, emit_with(d, LANE_SHR, address, PEER_SHIFT), 1);
  decode_output(
      d, APPLY(d, LANE_SELECT, emit_special(d, SPECIAL_RANK), other, emit_is_own(d, address)),
      TYPE_U32);
}

const Rule cluster_rules[] = {
    {"mapa", decode_map, 0, {PIPE_INTEGER, 1, 1, 0}},
    {"getctarank", decode_rank, 0, {PIPE_INTEGER, 1, 1, 0}},
    {0},
};
