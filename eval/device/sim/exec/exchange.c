#include "eval/device/sim/exec/exchange.h"

#include "eval/device/sim/check/order.h"
#include "eval/device/sim/check/report.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/atomic.h"
#include "eval/device/sim/exec/matrix.h"
#include "eval/device/sim/exec/registers.h"

enum { MEMBERS, DATA, CHOICE, LIMITS, MAX_OPERANDS };

typedef struct {
  const Row *in[MAX_OPERANDS];
  const Row *uninit; // of the data, or NULL
  UninitOrigin origin;
  uint32_t mask;
} ExchangeInputs;

typedef struct {
  Row out[2], uninit;
  UninitOrigin origin;
} ExchangeResult;

// A lane that takes no part has no value to give. A GPU mostly gives zero.
static void shuffle(ExchangeResult *outcome, const ExchangeInputs *inputs, const Op *op,
                    const Lanes *lanes) {
  Row sources;
  lanes->shuffle(outcome->out, &sources, inputs->in[DATA], inputs->in[CHOICE], inputs->in[LIMITS],
                 (Shuffle)op->code);
  if (inputs->mask == ALL_LANES && !inputs->uninit) return;
  FOR_LANES (lane, inputs->mask) {
    uint32_t source = sources.lane[lane];
    bool absent = !(inputs->mask >> source & 1);
    if (absent) outcome->out->lane[lane] = 0;
    outcome->uninit.lane[lane] = absent           ? UINT32_MAX
                                 : inputs->uninit ? inputs->uninit->lane[source]
                                                  : 0;
    if (absent && !outcome->origin.name)
      outcome->origin = (UninitOrigin){"", SPACE_GENERIC, op->line};
  }
}

static uint32_t match(const Row *data, uint32_t members, uint32_t lane, bool wide) {
  uint32_t peers = 0;
  FOR_LANES (other, members)
    if (data->lane[other] == data->lane[lane] &&
        (!wide || data[1].lane[other] == data[1].lane[lane]))
      peers |= 1U << other;
  return peers;
}

static uint32_t reduce(const Row *data, uint32_t members, const Op *op) {
  uint32_t result = data->lane[first_lane(members)], sign = sign_bit(op->type);
  Atomic code = op->code - EXCHANGE_REDUCE;
  FOR_LANES (lane, members & (members - 1))
    result = combine_integers(code, sign, result, data->lane[lane], 0);
  return result;
}

static void combine(ExchangeResult *outcome, const ExchangeInputs *inputs, const Op *op,
                    const Lanes *lanes) {
  const Row *data = inputs->in[DATA];
  if (!inputs->uninit && op->code != EXCHANGE_MATCH &&
      lanes->lies_at(inputs->in[MEMBERS], NULL, &ZERO_ROW, ALL_LANES, 0, inputs->mask)) {
    row_fill(outcome->out,
             op->code == EXCHANGE_BALLOT ? lanes->nonzero(data) & inputs->mask
                                         : reduce(data, inputs->mask, op),
             1);
    return;
  }
  uint32_t votes = lanes->nonzero(data), bad = inputs->uninit ? lanes->nonzero(inputs->uninit) : 0;
  uint32_t last_members = 0, result = 0;
  FOR_LANES (lane, inputs->mask) {
    uint32_t members = inputs->in[MEMBERS]->lane[lane] & inputs->mask;
    if (op->code == EXCHANGE_BALLOT)
      result = votes & members;
    else if (op->code == EXCHANGE_MATCH)
      result = match(data, members, lane, type_bits(op->type) == 64);
    else if (members != last_members)
      result = reduce(data, members, op);
    last_members = members;
    outcome->out->lane[lane] = result;
    outcome->uninit.lane[lane] =
        op->code == EXCHANGE_BALLOT || !(bad & members) ? bad & members : UINT32_MAX;
  }
}

static void meet(ExchangeResult *outcome, Warp *warp, const ExchangeInputs *inputs, const Op *op) {
  outcome->origin = inputs->origin;
  if (op->code < EXCHANGE_SYNC)
    shuffle(outcome, inputs, op, warp->launch->lanes);
  else if (op->code > EXCHANGE_SYNC)
    combine(outcome, inputs, op, warp->launch->lanes);
  if (warp->launch->checked)
    order_lanes(warp, inputs->in[MEMBERS], inputs->mask);
  else
    outcome->origin = (UninitOrigin){0};
}

static void deliver(Warp *warp, const Op *op, const ExchangeResult *outcome, uint32_t mask) {
  for (uint32_t i = 0; i < op->outs.count; i++)
    warp_write(warp, op->outs.items[i], &outcome->out[i],
               !i && outcome->origin.name ? &outcome->uninit : NULL, outcome->origin, mask);
}

static bool check_operands(Warp *warp, const Op *op, uint32_t mask, uint32_t *needed) {
  const Row *members = row_of(warp, op->ins.items[MEMBERS]);
  for (uint32_t i = 0; warp->uninit_count && i < op->ins.count; i++)
    if (i != DATA && !uninit_check(warp, op, op->ins.items[i], mask, "the choice of a lane"))
      return false;
  const CodeValue *value = &warp->launch->code->values.items[op->ins.items[MEMBERS]];
  *needed = warp->alive;
  if (value->kind == VALUE_CONSTANT && value->bits == ALL_LANES) return true;
  *needed = 0;
  FOR_LANES (lane, mask) {
    if (!(members->lane[lane] >> lane & 1))
      return report(warp, op, lane, VERDICT_FAULT,
                    "runs `%s` with the mask %#x, which leaves out its own lane", op->name,
                    members->lane[lane]);
    *needed |= members->lane[lane] & warp->alive;
  }
  return true;
}

static bool start_gathering(Warp *warp, const Op *op, uint32_t mask) {
  warp_add_path(warp, (Path){op - warp->launch->code->ops.items, mask, .state = PATH_GATHERING});
  return false;
}

// The common case: all lanes are there and name each other, with no uninitialised data.
static bool shuffle_at_once(Warp *warp, const Op *op, uint32_t mask) {
  const Lanes *lanes = warp->launch->lanes;
  if (op->code >= EXCHANGE_SYNC || mask != ALL_LANES || warp->uninit_count) return false;
  const Row *members = in_row(warp, op, MEMBERS), *zeros = warp->rows;
  if (!lanes->lies_at(members, NULL, zeros, ALL_LANES, 0, mask)) return false;
  _Alignas(64) Row results[2], sources;
  lanes->shuffle(results, &sources, in_row(warp, op, DATA), in_row(warp, op, CHOICE),
                 in_row(warp, op, LIMITS), (Shuffle)op->code);
  for (uint32_t i = 0; i < op->outs.count; i++)
    lanes->functions[LANE_MOVE](out_row(warp, op, i), &results[i], zeros, zeros);
  if (warp->launch->checked) order_warp(warp);
  return true;
}

bool execute_exchange(Warp *warp, const Op *op, uint32_t mask) {
  if (shuffle_at_once(warp, op, mask)) return true;
  uint32_t needed;
  if (!check_operands(warp, op, mask, &needed)) return false;
  if (needed & ~mask) return start_gathering(warp, op, mask);
  ExchangeInputs inputs = {.mask = mask};
  for (uint32_t i = 0; i < MAX_OPERANDS; i++)
    inputs.in[i] = row_of(warp, i < op->ins.count ? op->ins.items[i] : ZERO);
  if (op->ins.count > DATA) inputs.origin = uninit_among(warp, &op->ins.items[DATA], 1, mask);
  if (inputs.origin.name) inputs.uninit = shadow_of(warp, op->ins.items[DATA]);
  ExchangeResult outcome;
  meet(&outcome, warp, &inputs, op);
  deliver(warp, op, &outcome, mask);
  return true;
}

bool execute_matrix(Warp *warp, const Op *op, uint32_t mask) {
  if (mask != warp->alive) return start_gathering(warp, op, mask);
  matrix_run(warp, op);
  return !warp->launch->stopped;
}

static const Op *op_at(const Warp *warp, const Path *path) {
  return &warp->launch->code->ops.items[path->pc];
}

// Exchanges of one kind meet even if they are different instructions.
static bool can_meet(const Warp *warp, const Path *path, const Op *op) {
  const Op *own = op_at(warp, path);
  return path->state == PATH_GATHERING &&
         (own == op ||
          (op->kind == OP_EXCHANGE && own->kind == OP_EXCHANGE && own->code == op->code));
}

static uint32_t lanes_meeting(const Warp *warp, const Op *op) {
  uint32_t mask = 0;
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
    if (can_meet(warp, path, op)) mask |= path->mask;
  return mask;
}

static void release(Warp *warp, const Op *op, const ExchangeResult *outcome, uint32_t ready) {
  for (uint32_t i = warp->path_count; i-- > 0;) {
    Path *path = &warp->paths[i], going = {path->pc + 1, .mask = path->mask & ready};
    if (!can_meet(warp, path, op) || !going.mask) continue;
    if (outcome) deliver(warp, op_at(warp, path), outcome, going.mask);
    path->mask &= ~ready;
    if (path->mask)
      warp_add_path(warp, going);
    else
      *path = going;
  }
}

// The lanes all of whose members are there, and name the same members.
static uint32_t lanes_ready(const Warp *warp, const Row *members, uint32_t present) {
  uint32_t ready = 0;
  FOR_LANES (lane, present) {
    uint32_t needed = members->lane[lane] & warp->alive;
    if (!(needed & ~match(members, present, lane, false))) ready |= 1U << lane;
  }
  return ready;
}

static bool gather_exchange(Warp *warp, const Op *op) {
  Row in[MAX_OPERANDS][2] = {0}, uninit = {0};
  ExchangeInputs inputs = {.in = {in[0], in[1], in[2], in[3]}};
  const Lanes *lanes = warp->launch->lanes;
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    if (!can_meet(warp, path, op)) continue;
    const Refs *ins = &op_at(warp, path)->ins;
    for (uint32_t i = 0; i < ins->count; i++)
      for (uint32_t row = 0; row < rows_in(warp, ins->items[i]); row++)
        lanes->blend(&in[i][row], row_of(warp, ins->items[i]) + row, path->mask);
    UninitOrigin origin = ins->count > DATA ? uninit_among(warp, &ins->items[DATA], 1, path->mask)
                                            : (UninitOrigin){0};
    if (!origin.name) continue;
    lanes->blend(&uninit, shadow_of(warp, ins->items[DATA]), path->mask);
    inputs.uninit = &uninit;
    inputs.origin = origin;
  }
  inputs.mask = lanes_ready(warp, in[MEMBERS], lanes_meeting(warp, op));
  if (!inputs.mask) return false;
  ExchangeResult outcome;
  meet(&outcome, warp, &inputs, op);
  release(warp, op, &outcome, inputs.mask);
  return true;
}

bool exchange_gather(Warp *warp) {
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    const Op *op = op_at(warp, path);
    if (path->state != PATH_GATHERING) continue;
    if (op->kind == OP_EXCHANGE && gather_exchange(warp, op)) return true;
    if (op->kind == OP_EXCHANGE || lanes_meeting(warp, op) != warp->alive) continue;
    matrix_run(warp, op);
    release(warp, op, NULL, ALL_LANES);
    return true;
  }
  return false;
}
