// Barriers, fences, and what the lanes of a warp do together.
#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/memory.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/rules.h"
#include "eval/device/sim/code/special.h"

static Ref exchange(Decoder *d, ExchangeKind code, Ref members, Ref value, Type type) {
  Ref result = emit_temporary(d, 1);
  emit(d, (Op){OP_EXCHANGE, code, REFS(d, result), REFS(d, members, value), .type = type});
  return result;
}

// bar.sync number[, threads]; bar.red result, number[, threads], predicate
static void emit_barrier(Decoder *d, bool aligned) {
  int form = CHOICE(d, "sync", "arrive", "red");
  bool reduces = form == BARRIER_POPC;
  if (reduces) form += CHOICE(d, "popc", "and", "or");
  if (form < 0) decode_refuse(d);
  size_t count = decode_operand_count(d);
  Ref threads = count > 1 + 2U * reduces ? decode_input(d, 1 + reduces, TYPE_U32) : ZERO;
  Ref predicate = reduces ? decode_input(d, count - 1, TYPE_PRED) : ZERO;
  Refs ins = REFS(d, decode_input(d, reduces, TYPE_U32), threads, predicate);
  Ref result = reduces ? emit_temporary(d, 1) : ZERO;
  emit(d, (Op){OP_BARRIER, form, emit_refs(d, &result, reduces), ins, .aligned = aligned});
  if (reduces) decode_output(d, result, TYPE_U32);
}

static void decode_barrier(Decoder *d, uint32_t aligned) {
  decode_take(d, "cta");
  aligned |= decode_take(d, "aligned");
  if (decode_take(d, "warp") && decode_take(d, "sync")) {
    emit(d, (Op){OP_EXCHANGE, EXCHANGE_SYNC, .ins = REFS(d, decode_input(d, 0, TYPE_U32))});
  } else if (decode_take(d, "cluster")) {
    CHOICE(d, "release", "relaxed", "acquire");
    d->code->has_cluster_barrier = true;
    bool waits = CHOICE(d, "arrive", "wait") == 1;
    emit(d, (Op){OP_BARRIER, BARRIER_CLUSTER_ARRIVE + waits, .hidden = !waits});
  } else {
    emit_barrier(d, aligned);
  }
}

static void decode_fence(Decoder *d, uint32_t unused UNUSED) {
  const PtxInstruction *instruction = d->instruction;
  d->taken = UINT64_MAX;
  if (ptx_has(instruction, "proxy") || ptx_has(instruction, "mbarrier_init")) return;
  emit(d, (Op){OP_FENCE, .block_scope = ptx_has(instruction, "cta")});
}

static void decode_shuffle(Decoder *d, uint32_t unused UNUSED) {
  int mode = CHOICE(d, "up", "down", "bfly", "idx");
  if (mode < 0 || !decode_take(d, "sync")) decode_refuse(d);
  Ref ins[4] = {decode_input(d, 4, TYPE_U32)};
  for (size_t i = 1; i < 4; i++) ins[i] = decode_input(d, i, TYPE_U32);
  Ref value = emit_temporary(d, 1), valid = emit_temporary(d, 1);
  emit(d, (Op){OP_EXCHANGE, mode, REFS(d, value, valid), .ins = emit_refs(d, ins, 4)});
  decode_output_pair(d, value, TYPE_U32, valid);
}

static void decode_vote(Decoder *d, uint32_t unused UNUSED) {
  enum { BALLOT, ANY, ALL };
  int mode = CHOICE(d, "ballot", "any", "all");
  bool uniform = ptx_has(d->instruction, "uni");
  if (!decode_take(d, "sync") || (mode < 0 && !uniform)) decode_refuse(d);
  Ref members = decode_input(d, 2, TYPE_U32), predicate = decode_input(d, 1, TYPE_PRED);
  Ref inverted = emit_constant(d, UINT32_MAX);
  if (mode == ALL) predicate = APPLY(d, LANE_XOR, predicate, inverted);
  Ref votes = exchange(d, EXCHANGE_BALLOT, members, predicate, TYPE_U32);
  if (uniform) {
    Ref others =
        exchange(d, EXCHANGE_BALLOT, members, APPLY(d, LANE_XOR, predicate, inverted), TYPE_U32);
    votes = APPLY(d, LANE_MIN, votes, others);
  }
  if (mode != BALLOT) votes = APPLY(d, LANE_EQUAL, votes, ZERO, mode == ANY ? inverted : ZERO);
  decode_output(d, votes, TYPE_U32);
}

static void decode_match(Decoder *d, uint32_t unused UNUSED) {
  Type type = d->types[0];
  bool all = CHOICE(d, "any", "all") == 1;
  decode_take(d, "sync");
  Ref members = decode_input(d, 2, TYPE_U32), agreed = ZERO;
  Ref value = APPLY(d, lane_sized(LANE_MOVE, type), decode_input(d, 1, type));
  Ref peers = exchange(d, EXCHANGE_MATCH, members, value, type);
  if (all) {
    Ref present = exchange(d, EXCHANGE_BALLOT, members, emit_constant(d, UINT32_MAX), TYPE_U32);
    agreed = APPLY(d, LANE_EQUAL, peers, present);
    peers = APPLY(d, LANE_AND, peers, agreed);
  }
  decode_output_pair(d, peers, TYPE_U32, agreed);
}

static void decode_reduce(Decoder *d, uint32_t unused UNUSED) {
  Type type = d->types[0];
  int code = CHOICE(d, "add", "min", "max", "and", "or", "xor");
  if (code < 0 || !decode_take(d, "sync") || type_is_float(type)) decode_refuse(d);
  Ref members = decode_input(d, 2, TYPE_U32);
  decode_output(d, exchange(d, EXCHANGE_REDUCE + code, members, decode_input(d, 1, type), type),
                type);
}

static void decode_elect(Decoder *d, uint32_t unused UNUSED) {
  decode_take(d, "sync");
  Ref lane = decode_special(d, "%laneid");
  Ref leader =
      exchange(d, EXCHANGE_REDUCE + ATOMIC_MIN, decode_input(d, 1, TYPE_U32), lane, TYPE_U32);
  decode_output_pair(d, leader, TYPE_U32, APPLY(d, LANE_EQUAL, leader, lane));
}

static void decode_active_mask(Decoder *d, uint32_t unused UNUSED) {
  Ref mask = emit_temporary(d, 1);
  emit(d, (Op){OP_ACTIVE_MASK, .outs = REFS(d, mask)});
  decode_output(d, mask, TYPE_U32);
}

static void emit_mbarrier(Decoder *d) {
  enum { INIT, ARRIVE, DROP, TEST, TRY, EXPECT, COMPLETE, INVALIDATE };
  int form = CHOICE(d, "init", "arrive", "arrive_drop", "test_wait", "try_wait", "expect_tx",
                    "complete_tx", "inval");
  Op op = decode_access(d, OP_MBARRIER);
  if (form < 0) decode_refuse(d);
  if (form < 0 || form == INVALIDATE) return;
  bool has_result = form >= ARRIVE && form <= TRY,
       counts_bytes = form >= EXPECT || decode_take(d, "expect_tx");
  CHOICE(d, "parity", "noComplete");
  op.code = form >= EXPECT ? MBARRIER_ARRIVE : form >= TEST ? MBARRIER_TEST : (Mbarrier)form;
  op.size = 8;
  op.strong = form != INIT;
  Ref address = decode_address(d, &op, has_result);
  Ref value = decode_operand_count(d) > 1U + has_result ? decode_input(d, 1 + has_result, TYPE_U32)
                                                        : emit_constant(d, 1);
  if (form == COMPLETE) value = APPLY(d, LANE_SUB, ZERO, value);
  op.ins = counts_bytes ? REFS(d, address, emit_constant(d, form < EXPECT), value)
                        : REFS(d, address, value, ZERO);
  Ref result = has_result ? emit_temporary(d, 1) : ZERO;
  op.outs = emit_refs(d, &result, has_result);
  emit(d, op);
  if (has_result) decode_output(d, result, TYPE_U32);
}

// An arrival's token is the barrier's phase, with the count that was pending above it.
static void decode_mbarrier(Decoder *d, uint32_t unused UNUSED) {
  if (decode_take(d, "pending_count"))
    decode_output(d, emit_with(d, LANE_SHR, decode_input(d, 1, TYPE_U64), 1), TYPE_U32);
  else
    emit_mbarrier(d);
}

#define ISSUED                                                                                     \
  { PIPE_NONE, 0, 1, 0 }
#define SHUFFLE                                                                                    \
  { PIPE_SHUFFLE, 1, 1, 0 }

const Rule sync_rules[] = {
    {"bar", decode_barrier, true, ISSUED},
    {"barrier", decode_barrier, false, ISSUED},
    {"membar", decode_fence, 0, ISSUED},
    {"fence", decode_fence, 0, ISSUED},
    {"mbarrier", decode_mbarrier, 0, ISSUED},
    {"shfl", decode_shuffle, 0, SHUFFLE},
    {"vote", decode_vote, 0, {PIPE_INTEGER, 1, 1, 0}},
    {"match", decode_match, 0, {PIPE_SHUFFLE, 8, 1, 0}},
    {"redux", decode_reduce, 0, {PIPE_SHUFFLE, 2, 1, 0}},
    {"elect", decode_elect, 0, ISSUED},
    {"activemask", decode_active_mask, 0, ISSUED},
    {0},
};
