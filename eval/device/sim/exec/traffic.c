// Warps run one after another here but side by side on a GPU, so a cache that followed the order
// of execution would be wrong. Instead each warp counts the sectors that it asks for. A sector is
// still cached if the counts at its two uses are close, given how many warps share the cache.
#include "eval/device/sim/exec/traffic.h"

#include <math.h>
#include <stdlib.h>

enum { LINE = 128, CACHE_BITS = 16, PART_SECTOR_COST = 2 };

typedef struct CacheLine {
  uint32_t tag, block, progress;
  uint8_t read, written; // a bit for each sector
} CacheLine;

static uint32_t sectors_in(uint32_t mask) {
  return 0x4332322132212110 >> 4 * mask & 7;
}

// A request on its way through the caches.
typedef struct {
  CacheLine *cache;
  uint32_t salt, block, progress;
  int64_t l1_reach, l2_reach;
  // Besides all that it asks for: the sectors that the block has not had, those that the L1 lacks,
  // and those that the L2 has lost since.
  uint32_t lines, sectors, fresh, missed, lost;
} Walk;

static inline void visit_line(Walk *walk, uint64_t line, uint32_t sectors, bool writes) {
  uint32_t tag = (uint32_t)(line >> CACHE_BITS) * 41 + walk->salt, count = sectors_in(sectors);
  CacheLine *entry = &walk->cache[(line + tag) % (1 << CACHE_BITS)];
  walk->lines++;
  walk->sectors += count;
  if (entry->tag != tag || entry->block != walk->block) {
    *entry =
        (CacheLine){tag, walk->block, walk->progress, writes ? 0 : sectors, writes ? sectors : 0};
    walk->fresh += count;
    walk->missed += count;
    return;
  }
  int64_t distance = labs((int32_t)(walk->progress - entry->progress));
  uint32_t fresh = sectors_in(sectors & ~(writes ? entry->written : entry->read | entry->written));
  walk->fresh += fresh;
  walk->missed += writes || distance > walk->l1_reach ? count : sectors_in(sectors & ~entry->read);
  walk->lost += !writes && distance > walk->l2_reach ? count - fresh : 0;
  entry->progress = walk->progress;
  *(writes ? &entry->written : &entry->read) |= sectors;
}

// Lines count from the block's first, so that each block has the same few entries in the host's
// cache.
static inline uint64_t relative_start(const Request *request) {
  uint64_t start = request->start + request->region->address % LINE;
  uint64_t *first = &request->warp->block->first_lines[(request->buffer->ordinal - 1) % ANCHORS];
  if (!*first) *first = start / LINE + 1;
  return start + (((uint64_t)1 << 48) - *first + 1) * LINE;
}

__attribute__((always_inline)) static inline Walk walk_lines(const Request *request, bool writes) {
  const Warp *warp = request->warp;
  const Launch *launch = warp->launch;
  Gpu *gpu = launch->session->gpu;
  if (!gpu->cache) gpu->cache = must_allocate(calloc(1 << CACHE_BITS, sizeof(CacheLine)));
  Walk walk = {
      gpu->cache,     (request->buffer->ordinal - 1) * 20903,       (uint32_t)warp->block->serial,
      warp->progress, request->op->past_l1 ? -1 : launch->l1_reach, .l2_reach = launch->l2_reach};
  uint64_t base = relative_start(request), line = base / LINE;
  uint32_t sectors = 0;
  const Span *span = request->pattern->spans, *end = span + request->pattern->span_count;
  for (; span < end; span++) {
    uint64_t first = (base + span->offset) / SECTOR,
             last = (base + span->offset + span->size - 1) / SECTOR;
    if (first / 4 != line) visit_line(&walk, line, sectors, writes), sectors = 0;
    uint32_t own = 0xF << first % 4 & 0xF;
    for (line = first / 4; line < last / 4; line++, sectors = 0, own = 0xF)
      visit_line(&walk, line, sectors | own, writes);
    sectors |= own & 0xF >> (3 - last % 4);
  }
  visit_line(&walk, line, sectors, writes);
  return walk;
}

static inline void note_place(const Request *request) {
  LaunchBuffer *use = request->buffer;
  const Block *block = request->warp->block;
  use->low = MIN(use->low, request->start);
  use->high = MAX(use->high, request->start + request->pattern->extent);
  if (use->last_block == block->serial) return;
  use->last_block = block->serial;
  use->drift += (int64_t)(0x1p32 * fabs((double)request->start / (double)use->region->size -
                                        block->position));
  use->blocks++;
}

static uint32_t request_clocks(const Request *request, uint32_t passes) {
  return MAX(passes, (uint32_t)request->warp->launch->session->gpu->model.design.request_clocks);
}

static inline void walk_caches(const Request *request) {
  Counters *counters = &request->warp->launch->counters;
  Site *site = request->site;
  LaunchBuffer *use = request->buffer;
  Walk walk = request->writes ? walk_lines(request, true) : walk_lines(request, false);
  site->l2_sectors += walk.missed;
  site->far_sectors += walk.fresh + walk.lost;
  *(request->writes ? &use->written : &use->read) += walk.fresh;
  use->reread += walk.lost;
  note_place(request);
  request->warp->progress += walk.sectors;
  site->sectors += walk.sectors;
  site->l1_clocks += request_clocks(request, walk.lines);
  if (request->op->kind == OP_ATOMIC) {
    use->atomics += walk.sectors * request->pattern->crowd;
    return;
  }
  // The L2 must read a sector to change a part of it.
  if (request->writes)
    site->l2_sectors +=
        PART_SECTOR_COST * (walk.sectors - MIN(request->pattern->bytes / SECTOR, walk.sectors));
  *(request->writes ? &counters->global_store_sectors : &counters->global_load_sectors) +=
      walk.sectors;
}

static void count_global(Counters *counters, const Request *request, uint64_t bytes) {
  const Op *op = request->op;
  if (op->kind == OP_ATOMIC) {
    counters->global_atomics += bytes / request->size;
    return;
  }
  *(request->writes ? &counters->global_store_bytes : &counters->global_load_bytes) += bytes;
  if (!request->writes && request->region->access <= ACCESS_INOUT)
    counters->input_load_bytes += bytes;
  bool copies = op->kind == OP_COPY || op->kind == OP_BULK;
  if (request->size >= 8 && (copies || op->outs.count > 1 || op->ins.count > 2))
    counters->vector_bytes += bytes;
  if (copies && !request->writes) counters->async_copy_bytes += bytes;
}

static void count_shared(Counters *counters, const Request *request, uint64_t times) {
  const Op *op = request->op;
  Pattern *pattern = request->pattern;
  Banks banks = pattern_banks(pattern, request->size, request->start % 4);
  counters->shared_bank_conflicts += times * banks.conflicts;
  *(request->writes ? &counters->shared_store_bytes : &counters->shared_load_bytes) +=
      times * pattern->bytes;
  // ptxas merges only what it can prove to be aligned.
  if (op->merged &&
      !(((request->start - op->offset) | pattern->spacing.offset_bits) & (op->merged - 1))) {
    if (op->follows) return;
    banks = pattern_banks(pattern, op->merged, 0);
  }
  uint32_t passes = op->kind == OP_ATOMIC ? 2 * MAX(banks.passes, pattern->crowd) : banks.passes;
  request->site->shared_clocks += times * request_clocks(request, passes);
}

static bool is_counted(const Request *request) {
  return request->warp->launch->timed && !request->op->hidden && request->op->kind != OP_MBARRIER;
}

void traffic_count_repeats(const Request *request, uint64_t times) {
  if (!is_counted(request)) return;
  Counters *counters = &request->warp->launch->counters;
  const Pattern *pattern = request->pattern;
  switch (request->region->space) {
  case SPACE_SHARED: count_shared(counters, request, times); break;
  case SPACE_GLOBAL: count_global(counters, request, times * pattern->bytes); break;
  case SPACE_LOCAL:
    counters->local_bytes += times * pattern->bytes;
    request->site->l1_clocks += times * request_clocks(request, (request->size + 3) / 4);
    break;
  default: // the constant cache serves one address at a time
    if (pattern->extent > request->size)
      request->site->l1_clocks += times * (lane_count(request->mask) / pattern->crowd);
  }
}

void traffic_count(const Request *request) {
  if (request->buffer && is_counted(request)) walk_caches(request);
  traffic_count_repeats(request, 1);
}

void traffic_observe(ThreadedState *state, const AccessCache *cache, uint64_t start) {
  Request *request = cache->request;
  request->warp = (Warp *)((char *)state - offsetof(Warp, threaded));
  request->start = start;
  walk_caches(request);
}
