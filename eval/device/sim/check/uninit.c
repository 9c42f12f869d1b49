// Follows the bits that were never given a value. A value whose origin is not set has a clean
// shadow.
#include "eval/device/sim/check/uninit.h"

#include <string.h>

#include "eval/device/sim/check/report.h"

enum { FEW_SPANS = 4 };

static UninitOrigin *origin_of(const Warp *warp, Ref value) {
  return &warp->origins[row_of(warp, value) - warp->rows];
}

void uninit_write(Warp *warp, Ref value, const Row *uninit, UninitOrigin origin, uint32_t mask) {
  Launch *launch = warp->launch;
  if (!warp->shadows) {
    warp->shadows = NEW(&launch->arena, Row, launch->code->row_count + 1);
    warp->origins = NEW(&launch->arena, UninitOrigin, launch->code->row_count);
  }
  UninitOrigin *own = origin_of(warp, value);
  if (!uninit && !own->name) return;
  Row *shadow = shadow_of(warp, value);
  uint32_t lanes = 0;
  for (uint32_t i = 0; i < rows_in(warp, value); i++) {
    launch->lanes->blend(shadow + i, warp->shadows, ~warp->alive);
    launch->lanes->blend(shadow + i, uninit ? uninit + i : warp->shadows, mask);
    lanes |= launch->lanes->nonzero(shadow + i);
  }
  warp->uninit_count += (lanes != 0) - (own->name != NULL);
  if (!lanes)
    *own = (UninitOrigin){0};
  else if (lanes & mask)
    *own = origin;
}

void uninit_start(Warp *warp) {
  const Code *code = warp->launch->code;
  if (warp->local.size) memset(warp->local.shadow, 0, warp->local.size);
  warp->local.origin = (UninitOrigin){0};
  if (warp->uninit_count) {
    memset(warp->shadows, 0, code->row_count * sizeof(Row));
    memset(warp->origins, 0, code->row_count * sizeof(UninitOrigin));
    warp->uninit_count = 0;
  }
  if (!code->undefined.count) return;
  Row all[2];
  memset(all, 0xFF, sizeof all);
  for (size_t i = 0; i < code->undefined.count; i++)
    uninit_write(warp, code->undefined.items[i], all, (UninitOrigin){"", SPACE_GENERIC, 0},
                 warp->alive);
}

uint32_t uninit_lanes(const Warp *warp, Ref value) {
  uint32_t lanes = 0;
  if (!warp->uninit_count || !origin_of(warp, value)->name) return 0;
  for (uint32_t i = 0; i < rows_in(warp, value); i++)
    lanes |= warp->launch->lanes->nonzero(shadow_of(warp, value) + i);
  return lanes;
}

UninitOrigin uninit_among(const Warp *warp, const Ref *values, size_t count, uint32_t mask) {
  for (size_t i = 0; warp->uninit_count && i < count; i++)
    if (uninit_lanes(warp, values[i]) & mask) return *origin_of(warp, values[i]);
  return (UninitOrigin){0};
}

bool uninit_check(Warp *warp, const Op *op, Ref value, uint32_t mask, const char *what) {
  uint32_t lanes = uninit_lanes(warp, value) & mask;
  return !lanes || report(warp, op, first_lane(lanes), VERDICT_FAULT, "has %s that depends on %s",
                          what, uninit_name(*origin_of(warp, value)).text);
}

// One lane of a lane function's operands: their values, and their shadows.
typedef struct {
  uint64_t a, b, c, bad_a, bad_b, bad_c;
} LaneOperands;

static uint64_t smear(uint64_t uninit) {
  return uninit ? UINT64_MAX : 0;
}

// `moved` is what the function itself made of the shadows.
static uint64_t spread_in_lane(Spread spread, LaneOperands s, uint64_t moved) {
  uint64_t any = s.bad_a | s.bad_b | s.bad_c;
  switch (spread) {
  case SPREAD_MOVES: return moved;
  case SPREAD_SHIFTS: return moved | smear(s.bad_b);
  case SPREAD_PERMUTES: return moved | smear(s.bad_c);
  case SPREAD_SELECTS: return moved | (smear(s.bad_c) & ((s.a ^ s.b) | s.bad_a | s.bad_b));
  case SPREAD_ANDS: return (s.bad_a & s.bad_b) | (s.a & s.bad_b) | (s.bad_a & s.b);
  case SPREAD_ORS: return (s.bad_a & s.bad_b) | (~s.a & s.bad_b) | (s.bad_a & ~s.b);
  case SPREAD_XORS: return any;
  case SPREAD_CARRIES: return any | -any;
  case SPREAD_SCALES: return smear((s.a | s.bad_a) && (s.b | s.bad_b) ? any : s.bad_c);
  case SPREAD_HALVES: return smear(s.bad_a >> (s.b & 31) & 0xFFFF);
  case SPREAD_NARROWS: return smear(any) & 0xFFFF;
  default: return smear(any);
  }
}

static uint64_t lane_value(const Row *rows, uint32_t count, uint32_t lane) {
  return rows[0].lane[lane] | (count == 2 ? (uint64_t)rows[1].lane[lane] << 32 : 0);
}

void uninit_propagate(Warp *warp, const Op *op, uint32_t mask) {
  uint32_t out = op->rows[0], a = op->rows[1], b = op->rows[2], c = op->rows[3];
  const UninitOrigin *origins = warp->origins;
  if (!origins[a].name && !origins[b].name && !origins[c].name && !origins[out].name) return;
  UninitOrigin origin = uninit_among(warp, op->ins.items, op->ins.count, mask);
  const LaneInfo *info = &lane_infos[op->code];
  const Row *rows = warp->rows, *shadows = warp->shadows;
  Row result[2] = {0};
  if (origin.name && info->spread >= SPREAD_MOVES && info->spread <= SPREAD_SELECTS)
    warp->launch->lanes->functions[op->code](
        result, shadows + a, (info->spread == SPREAD_SHIFTS ? rows : shadows) + b, rows + c);
  FOR_LANES (lane, origin.name ? mask : 0) {
    const uint8_t *counts = info->in_rows;
    LaneOperands sample = {
        lane_value(rows + a, counts[0], lane),    lane_value(rows + b, counts[1], lane),
        lane_value(rows + c, counts[2], lane),    lane_value(shadows + a, counts[0], lane),
        lane_value(shadows + b, counts[1], lane), lane_value(shadows + c, counts[2], lane)};
    uint64_t uninit = spread_in_lane(info->spread, sample, lane_value(result, 2, lane));
    if (op->cancels && sample.bad_a && sample.bad_b) uninit = 0;
    result[0].lane[lane] = (uint32_t)uninit;
    result[1].lane[lane] = (uint32_t)(uninit >> 32);
  }
  uninit_write(warp, op->outs.items[0], origin.name ? result : NULL, origin, mask);
}

static bool is_clean(const uint8_t *shadow, size_t size, uint8_t blank) {
  uint64_t uninit = 0, wide;
  uint32_t word;
  const uint8_t *end = shadow + size;
  for (; shadow + 8 <= end; shadow += 8)
    uninit |= (memcpy(&wide, shadow, 8), wide ^ blank * 0x0101010101010101U);
  for (; shadow + 4 <= end; shadow += 4)
    uninit |= (memcpy(&word, shadow, 4), word ^ blank * 0x01010101U);
  for (; shadow < end; shadow++) uninit |= *shadow ^ blank;
  return !uninit;
}

void uninit_scan_shared(Block *block) {
  for (Region *region = block->shared + 1;
       region < block->shared + block->launch->code->shared.count; region++)
    while (region->clean < region->size) {
      size_t step = MIN(region->size - region->clean, 64);
      if (!is_clean(region->shadow + region->clean, step, region->blank)) break;
      region->clean += step;
    }
}

// A lane that takes no part has the offset of one that does.
static inline bool lanes_are_clean(const Request *request, size_t size) {
  const uint8_t *shadow = request->region->shadow + request->start;
  const uint32_t *offsets = request->pattern->spacing.offsets.lane;
  uint64_t uninit = 0, blank = request->region->blank ? UINT64_MAX >> (64 - 8 * MIN(size, 8)) : 0;
  for (size_t lane = 0; lane < LANES; lane++)
    for (size_t i = 0; i < size; i += 8) {
      uint64_t bits = 0;
      memcpy(&bits, shadow + offsets[lane] + i, MIN(size, 8));
      uninit |= bits ^ blank;
    }
  return !uninit;
}

static bool request_is_clean(const Request *request) {
  const Region *region = request->region;
  const Pattern *pattern = request->pattern;
  if (pattern->span_count > FEW_SPANS && request->size == 4) return lanes_are_clean(request, 4);
  if (pattern->span_count > FEW_SPANS && request->size == 16) return lanes_are_clean(request, 16);
  for (const ByteSpan *span = pattern->spans; span < pattern->spans + pattern->span_count; span++)
    if (!is_clean(region->shadow + request->start + span->offset, span->size, region->blank))
      return false;
  return true;
}

UninitOrigin uninit_find(const Request *request) {
  Region *region = request->region;
  const Pattern *pattern = request->pattern;
  if ((!region->shadow && !region->blank) || request->start + pattern->extent <= region->clean)
    return (UninitOrigin){0};
  if (!region->shadow) region->shadow = region_allocate(region, region->size);
  if (request_is_clean(request)) return (UninitOrigin){0};
  return region->origin.name
             ? region->origin
             : (UninitOrigin){region->name ? region->name : "", region->space, request->op->line};
}

static void note_uninit_store(const Request *request, uint64_t offset, UninitOrigin origin) {
  Session *session = request->warp->launch->session;
  size_t count = session->uninit_store_count++, half = COUNT(session->uninit_stores) / 2;
  session->uninit_stores[count < half ? count : half + count % half] =
      (UninitStore){request->region, offset, request->op->line, origin};
}

static void store_uninit(const Request *request, const LanePayload *payload) {
  Region *region = request->region;
  bool noted = region->access == ACCESS_SCRATCH;
  region->clean = MIN(region->clean, request->start);
  FOR_LANES (lane, request->mask) {
    uint64_t offset = request_offset(request, lane);
    for (uint32_t i = 0; i < request->size; i++) {
      uint8_t uninit = payload->uninit[lane * request->size + i];
      region->shadow[offset + i] = uninit ^ region->blank;
      if (!uninit) continue;
      region->origin = payload->origin;
      if (!noted) note_uninit_store(request, offset + i, payload->origin);
      noted = true;
    }
  }
}

void uninit_store(const Request *request, const LanePayload *payload) {
  Region *region = request->region;
  const Pattern *pattern = request->pattern;
  bool dirty = payload && payload->origin.name;
  if (!dirty &&
      ((!region->shadow && !region->blank) || request->start + pattern->extent <= region->clean))
    return;
  if (!region->shadow) region->shadow = region_allocate(region, region->size);
  if (dirty) {
    store_uninit(request, payload);
    return;
  }
  for (const ByteSpan *span = pattern->spans; span < pattern->spans + pattern->span_count; span++) {
    uint8_t *shadow = region->shadow + request->start + span->offset;
    if (span->size == 4)
      memset(shadow, region->blank, 4);
    else if (span->size == 16)
      memset(shadow, region->blank, 16);
    else
      memset(shadow, region->blank, span->size);
  }
}

void session_check_outputs(Session *session) {
  for (size_t i = 0; i < MIN(session->uninit_store_count, COUNT(session->uninit_stores)) &&
                     !session->finding->verdict;
       i++) {
    const UninitStore *store = &session->uninit_stores[i];
    const Region *region = store->region;
    if (!region->shadow || region->shadow[store->offset] == region->blank) continue;
    bool own = store->origin.name == region->name;
    finding_set(session->finding, VERDICT_WRONG, "%s: what is stored in %s depends on %s%s",
                place_of(session->source_name, store->line).text,
                element_name(region, store->offset, 1).text, uninit_name(store->origin).text,
                own || store->origin.space == SPACE_GLOBAL
                    ? "; outputs and scratch are uninitialised until they are written or a @zero "
                      "clears them"
                    : "");
  }
}
