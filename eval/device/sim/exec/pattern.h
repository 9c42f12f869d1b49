// pattern.h: the shape of a warp's request. An op mostly repeats its shape at other addresses, so
// what follows from it is worked out once.
#pragma once

#include "base/arena.h"
#include "eval/device/sim/model/usage.h"

typedef struct {
  uint32_t offset, size;
} ByteSpan;

// A cache line that a request touches.
typedef struct {
  uint32_t index;   // from the first
  uint16_t sectors; // a bit for each
  uint16_t count;   // of those
} LineUse;

// The cache lines that a request touches, if it starts at `offset` within a line.
typedef struct {
  uint32_t offset, count, sectors;
  uint32_t clocks; // that the L1 takes
  LineUse lines[LANES];
} LineList;

// How shared memory would serve a request.
typedef struct {
  uint8_t key; // for which width and alignment; 0 if it is not known yet
  uint8_t conflicts, passes;
} Banks;

typedef struct {
  Spacing spacing;
  uint32_t mask, size;
  uint32_t bytes;  // that the lanes ask for
  uint32_t extent; // from the first byte to past the last
  bool kept;       // it stays as it is until the pool is emptied
  Banks banks[2];

  LineList *line_lists[CACHE_LINE / 4]; // by their offsets; each is NULL until it is needed

  // These are known once pattern_find_spans has been called.
  uint32_t span_count;
  uint32_t sharers;      // the most lanes at one address
  ByteSpan spans[LANES]; // the bytes that it touches, in order
} Pattern;

// A zeroed one is empty.
typedef struct {
  Pattern *patterns; // the last is for those that are not kept
  struct PatternSlot *slots;
  Arena line_lists;
  LineList spare_list;
  size_t count;
  bool used;
} PatternPool;

// A pattern is kept once it is seen again, or at once if `keep` says so, while there is room. Any
// other lasts until the next call.
Pattern *pattern_find(PatternPool *pool, const Lanes *lanes, const Spacing *spacing, uint32_t mask,
                      uint32_t size, bool keep);

void pattern_find_spans(Pattern *pattern, const Lanes *lanes);
const LineList *pattern_find_lines(PatternPool *pool, Pattern *pattern, const Lanes *lanes,
                                   uint32_t offset);

// For a request that starts at `offset` within a line.
static inline const LineList *pattern_lines(PatternPool *pool, Pattern *pattern, const Lanes *lanes,
                                            uint32_t offset) {
  // Of lanes that lie a power of two apart, the start's lower bits move none to another sector.
  uint32_t steps = pattern->spacing.offset_bits | SECTOR;
  offset &= -(steps & -steps);
  const LineList *list = pattern->line_lists[offset / 4];
  return list && list->offset == offset ? list : pattern_find_lines(pool, pattern, lanes, offset);
}

bool pattern_pool_is_full(const PatternPool *pool);
void pattern_pool_empty(PatternPool *pool);
void pattern_pool_free(PatternPool *pool);

// If each lane took `width` bytes, from an address whose low two bits are `skew`.
Banks pattern_banks(Pattern *pattern, uint32_t width, uint32_t skew);
