// Loads and stores: between the rows of registers and memory.
#include <string.h>

#include "eval/device/sim/check/check.h"

static inline void gather(Row *const *out, const Request *request, const uint8_t *memory) {
  const Lanes *lanes = request->warp->launch->lanes;
  const Spacing *spacing = &request->pattern->spacing;
  uint32_t count = request->op->outs.count, element = request->size > count ? 2 : 1;
  if (request->size >= 4 * count)
    lanes->gather(out, request->size / 4, memory + request->start, spacing);
  else
    for (uint32_t i = 0; i < count; i++)
      lanes->gather_narrow(out[i], element, memory + request->start + i * element, spacing);
}

static void gather_garbage(Row *rows, const Request *request) {
  Row *out[MAX_WORDS];
  uint32_t element = MIN(request->size / request->op->outs.count, 4);
  uint32_t blank = request->region->blank ? UINT32_MAX >> (32 - 8 * element) : 0;
  for (size_t i = 0; i < MAX_WORDS; i++) out[i] = &rows[i];
  gather(out, request, request->region->shadow);
  for (size_t i = 0; i < request->size / element; i++)
    for (size_t lane = 0; lane < LANES; lane++) rows[i].lane[lane] ^= blank;
}

__attribute__((noinline)) static void load_some_lanes(const Request *request, Origin origin) {
  const Op *op = request->op;
  Row rows[MAX_WORDS], garbage[MAX_WORDS], *out[MAX_WORDS];
  for (size_t i = 0; i < MAX_WORDS; i++) out[i] = &rows[i];
  gather(out, request, request->region->data);
  if (origin.name) gather_garbage(garbage, request);
  for (uint32_t i = 0, row = 0; i < op->outs.count;
       row += rows_in(request->warp, op->outs.items[i++]))
    warp_write(request->warp, op->outs.items[i], &rows[row], origin.name ? &garbage[row] : NULL,
               origin, request->mask);
}

// A later warp is likely to want what follows, and the host would wait for it.
static void look_ahead(const Request *request) {
  enum { DISTANCE = 2048, HOST_LINE = 64 };
  size_t start = request->start + DISTANCE, end = start + request->pattern->extent;
  for (size_t at = start; at < MIN(end, request->region->size); at += HOST_LINE)
    __builtin_prefetch(request->region->data + at);
}

static void load_all_lanes(const Request *request) {
  const Op *op = request->op;
  Row *out[MAX_WORDS], **next = out;
  for (uint32_t i = 0; i < op->outs.count; i++) {
    Row *row = *next++ = out_row(request->warp, op, i);
    if (request->size == 8 * op->outs.count) *next++ = row + 1;
  }
  gather(out, request, request->region->data);
  if (request->pattern->dense && request->region->space == SPACE_GLOBAL) look_ahead(request);
}

bool execute_load(Warp *warp, const Op *op, uint32_t mask) {
  for (Request request = {warp, op, .remaining = mask}; request_next(&request);) {
    Origin origin = request_begin_read(&request);
    if (request.mask == warp->alive && !origin.name && !warp->garbage_count)
      load_all_lanes(&request);
    else
      load_some_lanes(&request, origin);
    for (uint32_t i = 0; op->polls && i < op->outs.count; i++)
      warp_note_poll(warp, row_of(warp, op->outs.items[i]), request.start, request.mask,
                     request.region->space == SPACE_GLOBAL);
  }
  return !warp->launch->stopped;
}

static inline void interleave(uint8_t *bytes, const Row *row, size_t stride, size_t size) {
  for (size_t lane = 0; lane < LANES; lane++) memcpy(bytes + lane * stride, &row->lane[lane], size);
}

// `rows` is the warp's registers, or their shadows.
static void pack(uint8_t *bytes, const Warp *warp, const Op *op, const Row *rows) {
  const Row *words[MAX_WORDS], **next = words;
  uint32_t count = op->ins.count - 1, element = op->size >> __builtin_ctz(count);
  for (uint32_t i = 1; i <= count; i++) {
    const Row *row = *next++ = rows + (in_row(warp, op, i) - warp->rows);
    if (element == 8) *next++ = row + 1;
  }
  if (element >= 4 && op->size <= 16) {
    warp->launch->lanes->interleave(bytes, words, op->size / 4);
    return;
  }
  for (const Row **row = words; row < next; row++, bytes += MIN(element, 4))
    if (element >= 4)
      interleave(bytes, *row, op->size, 4);
    else if (element == 2)
      interleave(bytes, *row, op->size, 2);
    else
      interleave(bytes, *row, op->size, 1);
}

bool execute_store(Warp *warp, const Op *op, uint32_t mask) {
  Parcel parcel;
  parcel.origin = garbage_among(warp, op->ins.items + 1, op->ins.count - 1, mask);
  pack(parcel.bytes, warp, op, warp->rows);
  if (parcel.origin.name) pack(parcel.garbage, warp, op, warp->shadows);
  for (Request request = {warp, op, mask, .writes = true}; request_next(&request);)
    request_write(&request, &parcel);
  return !warp->launch->stopped;
}
