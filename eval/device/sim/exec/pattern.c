#include "eval/device/sim/exec/pattern.h"

#include <stdlib.h>
#include <string.h>

#include "base/rng.h"

enum { CAPACITY = 2048, SLOTS = 4 * CAPACITY, BANKS = 32 };

// The last pattern that had this slot.
typedef struct PatternSlot {
  uint16_t tag;
  uint16_t number; // in the pool, from 1; or 0 if it was not kept
} PatternSlot;

// The offsets of the lanes that take part, in ascending order.
static const uint32_t *sorted_offsets(uint32_t *room, const Pattern *pattern, const Lanes *lanes) {
  if (pattern->spacing.ascends) return pattern->spacing.offsets.lane;
  lanes->sort(room, &pattern->spacing.offsets, pattern->mask);
  return room;
}

// With random addresses no branch could be foreseen, so these two loops have none.

void pattern_find_spans(Pattern *pattern, const Lanes *lanes) {
  if (pattern->span_count) return;
  uint32_t room[LANES], count = lane_count(pattern->mask);
  const uint32_t *sorted = sorted_offsets(room, pattern, lanes);
  uint32_t size = pattern->size, start = 0, last = 0, together = 1, sharers = 1, span = 0;
  pattern->spans[0] = (ByteSpan){0, size};
  for (uint32_t i = 1; i < count; last = sorted[i++]) {
    uint32_t apart = sorted[i] > last + size;
    together = (together & -(uint32_t)(sorted[i] == last)) + 1;
    sharers = MAX(sharers, together);
    start = MAX(start, sorted[i] & -apart);
    span += apart;
    pattern->spans[span] = (ByteSpan){start, sorted[i] + size - start};
  }
  pattern->sharers = sharers;
  pattern->span_count = span + 1;
}

// A lane's bytes are aligned, so they lie within one sector.
const LineList *pattern_find_lines(PatternPool *pool, Pattern *pattern, const Lanes *lanes,
                                   uint32_t line_offset) {
  LineList **slot = &pattern->line_lists[line_offset / 4];
  if (pattern->kept && !*slot) *slot = NEW(&pool->line_lists, LineList, 1);
  LineList *list = pattern->kept ? *slot : &pool->spare_list;
  uint32_t room[LANES], count = pattern->spacing.offset_bits ? lane_count(pattern->mask) : 1;
  const uint32_t *sorted = sorted_offsets(room, pattern, lanes);
  uint32_t last = line_offset / SECTOR, line = 0, sectors = 1 << last, own = 1, all = 1;
  list->lines[0] = (LineUse){0, sectors, 1};
  for (uint32_t i = 1; i < count; i++) {
    uint32_t sector = (sorted[i] + line_offset) / SECTOR,
             same = -(uint32_t)(sector / 4 == last / 4);
    line += same + 1;
    sectors = (sectors & same) | 1 << sector % 4;
    own = (own & same) + (sector != last);
    all += sector != last;
    list->lines[line] = (LineUse){sector / 4, sectors, own};
    last = sector;
  }
  list->offset = line_offset;
  list->count = line + 1;
  list->sectors = all;
  // The L1 has the banks of shared memory, and looks up two lines a clock. Many lines in no order
  // are not worth the counting.
  list->clocks = list->count;
  if ((pattern->spacing.ascends || list->count <= 8) && pattern->size <= 16)
    list->clocks = MAX((list->count + 1) / 2, pattern_banks(pattern, pattern->size, 0).passes);
  return list;
}

static void describe(Pattern *pattern, const Lanes *lanes, const Spacing *spacing, uint32_t mask,
                     uint32_t size) {
  pattern->spacing = *spacing;
  pattern->mask = mask;
  pattern->size = size;
  pattern->bytes = lane_count(mask) * size;
  pattern->extent = spacing->highest + size;
  pattern->banks[0].key = pattern->banks[1].key = pattern->span_count = 0;
  if (pattern->kept) memset(pattern->line_lists, 0, sizeof pattern->line_lists);
  lanes->choose_layout(&pattern->spacing, mask, size, pattern->kept);
}

Pattern *pattern_find(PatternPool *pool, const Lanes *lanes, const Spacing *spacing, uint32_t mask,
                      uint32_t size, bool keep) {
  if (!pool->patterns) {
    pool->patterns =
        must_allocate(aligned_alloc(_Alignof(Pattern), (CAPACITY + 1) * sizeof(Pattern)));
    pool->patterns[CAPACITY] = (Pattern){0};
    pool->slots = must_allocate(calloc(SLOTS, sizeof(PatternSlot)));
  }
  uint64_t hash = rng_at((uint64_t)spacing->hash << 32 | mask, size);
  PatternSlot *slot = &pool->slots[hash % SLOTS];
  bool seen = slot->tag == hash >> 48;
  if (seen && slot->number) {
    Pattern *known = &pool->patterns[slot->number - 1];
    if (known->mask == mask && known->size == size &&
        memcmp(&known->spacing.offsets, &spacing->offsets, sizeof(Row)) == 0)
      return known;
  }
  bool kept = (keep || seen) && pool->count < CAPACITY;
  Pattern *pattern = &pool->patterns[kept ? pool->count++ : CAPACITY];
  *slot = (PatternSlot){hash >> 48, kept ? pool->count : 0};
  pool->used = true;
  pattern->kept = kept;
  describe(pattern, lanes, spacing, mask, size);
  return pattern;
}

bool pattern_pool_is_full(const PatternPool *pool) {
  return pool->count == CAPACITY;
}

void pattern_pool_empty(PatternPool *pool) {
  if (pool->used) memset(pool->slots, 0, SLOTS * sizeof(PatternSlot));
  arena_free(&pool->line_lists);
  pool->count = 0;
  pool->used = false;
}

void pattern_pool_free(PatternPool *pool) {
  arena_free(&pool->line_lists);
  free(pool->patterns);
  free(pool->slots);
}

// The most different units that these lanes want from one bank, or one group of banks.
static uint32_t deepest_bank(const Pattern *pattern, uint32_t mask, uint32_t unit, uint32_t skew) {
  uint32_t wanted[BANKS][LANES], deepest = 0, banks = 0;
  uint8_t depths[BANKS] = {0};
  FOR_LANES (lane, mask)
    banks |= 1U << ((pattern->spacing.offsets.lane[lane] + skew) & -unit) / 4 % BANKS;
  if (lane_count(banks) == lane_count(mask)) return 1;
  FOR_LANES (lane, mask) {
    uint32_t index = (pattern->spacing.offsets.lane[lane] + skew) >> __builtin_ctz(unit);
    uint32_t bank = index * (unit / 4) % BANKS, at = 0;
    while (at < depths[bank] && wanted[bank][at] != index) at++;
    if (at == depths[bank]) wanted[bank][depths[bank]++] = index;
    deepest = MAX(deepest, depths[bank]);
  }
  return deepest;
}

// A request of 8 or 16 bytes a lane is served by halves or quarters of the warp, and only lanes of
// the same part can conflict. Two parts that want the same data share a pass.
Banks pattern_banks(Pattern *pattern, uint32_t width, uint32_t skew) {
  Banks *banks = &pattern->banks[width != pattern->size];
  uint8_t key = width * 4 + skew;
  if (banks->key == key) return *banks;
  if (width == 4 && pattern->spacing.has_own_banks) return *banks = (Banks){key, 0, 1};
  uint32_t unit = MAX(width, 4), part = LANES * 4 / unit, parts = 0, conflicts = 0;
  for (uint32_t first = 0; first < LANES; first += part) {
    uint32_t mask = pattern->mask & ALL_LANES >> (LANES - part) << first;
    parts += mask != 0;
    if (mask) conflicts += deepest_bank(pattern, mask, unit, skew) - 1;
  }
  uint32_t passes = parts + conflicts;
  if (parts > 1 && !conflicts)
    passes = MIN(passes, MAX(deepest_bank(pattern, pattern->mask, unit, skew), parts / 2));
  return *banks = (Banks){key, conflicts, passes};
}
