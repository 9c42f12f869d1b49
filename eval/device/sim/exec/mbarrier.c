#include "eval/device/sim/exec/mbarrier.h"

#include <string.h>

#include "eval/device/sim/check/order.h"
#include "eval/device/sim/check/race.h"
#include "eval/device/sim/check/report.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/copy.h"
#include "eval/device/sim/exec/record.h"
#include "eval/device/sim/exec/registers.h"
#include "eval/device/sim/exec/request.h"

// PTX leaves the layout of an mbarrier's eight bytes open.
typedef struct {
  int64_t bytes : 22;
  uint64_t expected : 20, pending : 20, phase : 1, valid : 1;
} MbarrierState;

static MbarrierClock *clock_of(Block *block, uint32_t offset) {
  for (size_t i = 0; i < block->mbarriers.count; i++)
    if (block->mbarriers.items[i].offset == offset) return &block->mbarriers.items[i];
  PUSH(&block->launch->arena, block->mbarriers, (MbarrierClock){.offset = offset});
  return &block->mbarriers.items[block->mbarriers.count - 1];
}

// Returns the arrival's token.
static uint32_t arrive(MbarrierState *state, MbarrierClock *clock, const Warp *warp, uint32_t count,
                       int32_t bytes) {
  uint32_t token = state->pending << 1 | state->phase;
  warp->launch->idle_polls = 0;
  state->bytes += bytes;
  state->pending -= count;
  if (state->pending || state->bytes) return token;
  state->phase ^= 1;
  state->pending = state->expected;
  clock->last_phase = clock->phase;
  clock->phase = 0;
  order_join(&clock->completed, &clock->arriving, warp->block);
  return token;
}

bool mbarrier_find(MbarrierRef *out, Warp *warp, const Op *op, uint32_t address, uint32_t lane) {
  Row addresses[2];
  row_fill(addresses, address, 2);
  Request request = {warp, op, 1U << lane, .addresses = addresses, .size = sizeof(MbarrierState)};
  if (!request_next(&request)) return false;
  MbarrierState state;
  memcpy(&state, request.region->data + request.start, sizeof state);
  *out = (MbarrierRef){home_of(warp, request.region), request.region->address + request.start,
                       state.phase};
  return (state.valid && !(warp->launch->checked && uninit_find(&request).name)) ||
         report(warp, op, lane, VERDICT_FAULT, "uses an mbarrier that is not initialised");
}

void mbarrier_receive(Warp *warp, const MbarrierRef *receiver, uint32_t bytes) {
  MbarrierState state;
  MbarrierClock *clock = clock_of(receiver->block, receiver->offset);
  uint8_t *memory = receiver->block->shared_data + receiver->offset;
  memcpy(&state, memory, sizeof state);
  order_publish(&clock->arriving, warp);
  if (receiver->block == warp->block) record_phase(warp, TRAIL_COPIES, &clock->phase);
  arrive(&state, clock, warp, 0, -(int32_t)bytes);
  memcpy(memory, &state, sizeof state);
}

// `ordered` says that an earlier lane has already dealt with this mbarrier's clock.
static uint32_t step_mbarrier(MbarrierState *state, MbarrierClock *clock, const Request *request,
                              uint32_t lane, bool ordered) {
  Warp *warp = request->warp;
  const Op *op = request->op;
  uint32_t value = row_of(warp, op->ins.items[1])->lane[lane];
  if (!state->valid || (op->code != MBARRIER_TEST && value > state->pending))
    return report(warp, op, lane, VERDICT_FAULT, "%s",
                  state->valid ? "arrives at an mbarrier more often than it expects"
                               : "uses an mbarrier that is not initialised");
  if (op->code == MBARRIER_TEST) {
    bool passed = state->phase != (value & 1);
    if (passed && !ordered) record_phase(warp, TRAIL_WAIT, &clock->last_phase);
    if (passed && !ordered) order_learn(warp, &clock->completed);
    if (passed && !ordered) copies_arrive(warp->block, clock->offset, state->phase);
    return passed ? UINT32_MAX : 0;
  }
  if (!ordered) order_publish(&clock->arriving, warp);
  if (!ordered && home_of(warp, request->region) == warp->block)
    record_phase(warp, op->code == MBARRIER_COPIES ? TRAIL_COPIES : TRAIL_ARRIVE, &clock->phase);
  if (op->code == MBARRIER_DROP) state->expected -= value;
  return arrive(state, clock, warp, value, (int32_t)row_of(warp, op->ins.items[2])->lane[lane]);
}

static void run_mbarrier(const Request *request) {
  Warp *warp = request->warp;
  const Op *op = request->op;
  Row results[2];
  row_fill(results, 0, 2);
  record_reach(warp, op);
  if (op->code == MBARRIER_COPIES) copies_complete(warp, request->mask, -1);
  if (warp->launch->checked) race_read(request);
  bool initialised = !warp->launch->checked || !uninit_find(request).name;
  // Lanes that test one mbarrier for one phase all get the first one's answer.
  uint32_t first = first_lane(request->mask);
  const Row *values = in_row(warp, op, 1);
  bool alike =
      op->code == MBARRIER_TEST && !request->pattern->spacing.offset_bits &&
      warp->launch->lanes->lies_at(values, NULL, &ZERO_ROW, values->lane[first], 0, request->mask);
  FOR_LANES (lane, alike ? 1U << first : request->mask) {
    uint64_t offset = request_offset(request, lane);
    MbarrierState state = {0};
    if (initialised) memcpy(&state, request->region->data + offset, sizeof state);
    bool ordered = lane != first && request->pattern->extent == sizeof state;
    MbarrierClock *clock =
        clock_of(home_of(warp, request->region), request->region->address + offset);
    results->lane[lane] = step_mbarrier(&state, clock, request, lane, ordered);
    memcpy(request->region->data + offset, &state, sizeof state);
  }
  if (alike) row_fill(results, results->lane[first], 1);
  if (op->outs.count)
    warp_write(warp, op->outs.items[0], results, NULL, (UninitOrigin){0}, request->mask);
  if (op->code == MBARRIER_TEST && ~warp->launch->lanes->nonzero(results) & request->mask)
    warp_note_poll(warp, results, request->start, request->mask, false);
}

// It is a store like any other, which several threads may agree on.
static void initialise(const Request *request) {
  const Row *counts = row_of(request->warp, request->op->ins.items[1]);
  LanePayload payload;
  payload.origin = (UninitOrigin){0};
  FOR_LANES (lane, request->mask) {
    MbarrierState state = {
        .expected = counts->lane[lane], .pending = counts->lane[lane], .valid = 1};
    memcpy(payload.bytes + lane * sizeof state, &state, sizeof state);
  }
  request_write(request, &payload);
}

bool execute_mbarrier(Warp *warp, const Op *op, uint32_t mask) {
  for (Request request = {warp, op, mask, .writes = op->code == MBARRIER_INIT};
       request_next(&request);) {
    if (request.region->space != SPACE_SHARED)
      return report(warp, op, first_lane(mask), VERDICT_FAULT,
                    "uses an mbarrier that is not in shared memory");
    if (home_of(warp, request.region) != warp->block &&
        (op->code == MBARRIER_INIT || op->code == MBARRIER_TEST))
      return report(warp, op, first_lane(request.mask), VERDICT_FAULT,
                    "runs `%s` on another block's mbarrier, at which it can only arrive", op->name);
    op->code == MBARRIER_INIT ? initialise(&request) : run_mbarrier(&request);
  }
  return !warp->launch->stopped;
}
