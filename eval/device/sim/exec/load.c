#include "eval/device/sim/exec/load.h"

#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/request.h"

static void gather(Row *rows, const uint32_t *indices, const Request *request,
                   const uint8_t *memory, uint32_t mask) {
  request->warp->launch->lanes->gather(rows, indices, request->size, op_row_bytes(request->op),
                                       memory + request->start, &request->pattern->spacing, mask);
}

static void load_shadows(const Request *request, UninitOrigin origin) {
  static const uint32_t in_order[MAX_WORDS] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Op *op = request->op;
  Row shadows[MAX_WORDS];
  if (origin.name) {
    uint32_t element = op_row_bytes(op);
    uint32_t blank = request->region->blank ? UINT32_MAX >> (32 - 8 * element) : 0;
    gather(shadows, in_order, request, request->region->shadow, ALL_LANES);
    for (size_t i = 0; i < request->size / element; i++)
      for (size_t lane = 0; lane < LANES; lane++) shadows[i].lane[lane] ^= blank;
  }
  for (uint32_t i = 0, row = 0; i < op->outs.count;
       row += rows_in(request->warp, op->outs.items[i++]))
    uninit_write(request->warp, op->outs.items[i], origin.name ? &shadows[row] : NULL, origin,
                 request->mask);
}

bool execute_load(Warp *warp, const Op *op, uint32_t mask) {
  for (Request request = {warp, op, .remaining = mask}; request_next(&request);) {
    UninitOrigin origin = request_begin_read(&request);
    gather(warp->rows, op->data_rows, &request, request.region->data, request.mask);
    if (origin.name || warp->uninit_count) load_shadows(&request, origin);
    for (uint32_t i = 0; op->polls && i < op->outs.count; i++)
      warp_note_poll(warp, row_of(warp, op->outs.items[i]), request.start, request.mask,
                     request.region->space == SPACE_GLOBAL);
  }
  return !warp->launch->stopped;
}

bool execute_store(Warp *warp, const Op *op, uint32_t mask) {
  const Lanes *lanes = warp->launch->lanes;
  LanePayload payload;
  payload.origin = uninit_among(warp, op->ins.items + 1, op->ins.count - 1, mask);
  lanes->interleave(payload.bytes, warp->rows, op->data_rows, op->size, op_row_bytes(op));
  if (payload.origin.name)
    lanes->interleave(payload.uninit, warp->shadows, op->data_rows, op->size, op_row_bytes(op));
  for (Request request = {warp, op, mask, .writes = true}; request_next(&request);)
    request_write(&request, &payload);
  return !warp->launch->stopped;
}
