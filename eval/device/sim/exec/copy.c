// Asynchronous copies, and the reads of `wgmma`. Data moves at once, but counts as written or read
// only at the wait.
#include "eval/device/sim/exec/copy.h"

#include <string.h>

#include "eval/device/sim/check/order.h"
#include "eval/device/sim/check/race.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/request.h"

enum { MAX_PENDING_COPIES = 4096 };

// A lane that reads less than the whole fills the rest with zeros.
static bool fetch(LanePayload *payload, Warp *warp, const Op *op, uint32_t mask) {
  const Row *sizes = row_of(warp, op->ins.items[2]);
  uint32_t whole = 0;
  FOR_LANES (lane, mask) whole |= (uint32_t)(sizes->lane[lane] >= op->size) << lane;
  if (whole != mask) memset(payload->bytes, 0, LANES * op->size);
  for (Request request = {warp, op, whole, .far = true}; request_next(&request);)
    request_read(payload, &request, op->size);
  FOR_LANES (lane, mask & ~whole) {
    Request request = {warp, op, 1U << lane, .far = true, .size = sizes->lane[lane]};
    if (request.size && request_next(&request)) request_read(payload, &request, op->size);
  }
  return !warp->launch->stopped;
}

void copy_write(const Request *request, const LanePayload *payload, uint32_t mbarrier,
                uint32_t phase) {
  Warp *warp = request->warp;
  request_write(request, payload);
  if (!warp->launch->checked) return;
  if (warp->copies.count >= MAX_PENDING_COPIES) copies_complete(warp, ALL_LANES, -1);
  PUSH(&warp->launch->arena, warp->copies,
       (Copy){request->op, request->region, request->start, request->mask, request->pattern->extent,
              request->pattern->spacing.offsets, warp->groups, mbarrier, phase, order_now(warp)});
}

bool execute_copy(Warp *warp, const Op *op, uint32_t mask) {
  LanePayload payload;
  payload.origin = (UninitOrigin){0};
  if (!uninit_check(warp, op, op->ins.items[2], mask, "an address") ||
      !fetch(&payload, warp, op, mask))
    return false;
  for (Request request = {warp, op, mask, .writes = true}; request_next(&request);)
    copy_write(&request, &payload, 0, 0);
  return !warp->launch->stopped;
}

bool execute_commit(Warp *warp, const Op *op UNUSED, uint32_t mask) {
  FOR_LANES (lane, mask) warp->groups.lane[lane]++;
  return true;
}

void copies_complete(Warp *warp, uint32_t mask, int pending) {
  size_t kept = 0;
  for (size_t i = 0; i < warp->copies.count; i++) {
    Copy *copy = &warp->copies.items[i];
    uint32_t done = 0;
    FOR_LANES (lane, copy->mbarrier ? 0 : copy->mask & mask)
      done |= (uint32_t)((int)(warp->groups.lane[lane] - copy->groups.lane[lane]) > pending)
              << lane;
    if (done) race_complete_copy(warp, copy, done);
    copy->mask &= ~done;
    if (copy->mask) warp->copies.items[kept++] = *copy;
  }
  warp->copies.count = kept;
}

bool execute_wait(Warp *warp, const Op *op, uint32_t mask) {
  copies_complete(warp, mask, (int)op->code);
  return true;
}

static void complete_arrivals(Warp *warp, const Block *block, uint32_t mbarrier, uint32_t phase) {
  size_t kept = 0;
  for (size_t i = 0; i < warp->copies.count; i++) {
    const Copy *copy = &warp->copies.items[i];
    if (!mbarrier ||
        (copy->mbarrier == mbarrier && copy->phase != phase && copy->region->rank == block->rank))
      race_complete_copy(warp, copy, copy->mask);
    else if (kept++ != i)
      warp->copies.items[kept - 1] = *copy;
  }
  warp->copies.count = kept;
}

void copies_arrive(Block *block, uint32_t mbarrier, uint32_t phase) {
  FOR_BLOCKS (sender, block->cluster)
    for (Warp *warp = sender->warps; warp < sender->warps + block->launch->warp_count; warp++)
      complete_arrivals(warp, block, mbarrier, phase);
}

bool execute_wgmma_group(Warp *warp, const Op *op, uint32_t mask) {
  if (!(mask >> first_lane(warp->alive) & 1)) return true;
  if (op->code == CLOSES_GROUP) return warp->wgmma_groups++, true;
  size_t kept = 0;
  for (size_t i = 0; i < warp->async_reads.count; i++) {
    AsyncRead read = warp->async_reads.items[i];
    if (warp->wgmma_groups - read.group <= op->code)
      warp->async_reads.items[kept++] = read;
    else
      race_read(&(Request){warp, read.op, .size = read.op->size, .region = read.region,
                           .pattern = read.pattern, .start = read.start, .mask = read.pattern->mask,
                           .ends = true});
  }
  warp->async_reads.count = kept;
  return !warp->launch->stopped;
}
