#include "eval/device/sim/exec/coverage.h"

enum { MOST_UNREAD = 64 };

// Every core reads these flags, so one that is set is not written again.
static void raise_flag(bool *flag) { // NOLINT(readability-non-const-parameter): it is stored to
  if (!__atomic_load_n(flag, __ATOMIC_RELAXED)) __atomic_store_n(flag, true, __ATOMIC_RELAXED);
}

static inline void add_bits(const Request *request, uint64_t index, uint64_t bits) {
  uint64_t *word = &request->region->covered[index];
  uint64_t before = __atomic_load_n(word, __ATOMIC_RELAXED);
  if (bits & ~before) before = __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
  if (request->writes && before & bits) raise_flag(&request->region->stored_twice);
}

// Spans ascend, so those that share a word are added together.
void coverage_add(const Request *request) {
  Region *region = request->region;
  Pattern *pattern = request->pattern;
  raise_flag(request->writes ? &region->written : &region->loaded);
  if (request->writes ? request->op->strong : region->access != ACCESS_INPUT) return;
  if (!pattern->span_count) pattern_find_spans(pattern, request->warp->launch->lanes);
  int shift = __builtin_ctz(region->element);
  uint64_t start = request->start, index = (start >> shift) / 64, bits = 0;
  for (const ByteSpan *span = pattern->spans; span < pattern->spans + pattern->span_count; span++) {
    uint64_t first = (start + span->offset) >> shift;
    uint64_t last = (start + span->offset + span->size - 1) >> shift;
    uint64_t own = UINT64_MAX << first % 64;
    if (first / 64 != index) add_bits(request, index, bits), bits = 0;
    for (index = first / 64; index < last / 64; index++, bits = 0, own = UINT64_MAX)
      add_bits(request, index, bits | own);
    bits |= own & UINT64_MAX >> (63 - last % 64);
  }
  add_bits(request, index, bits);
}

uint64_t coverage_sectors(const Region *region) {
  uint64_t per_sector = SECTOR / region->element, sectors = 0;
  uint64_t firsts = UINT64_MAX / (((uint64_t)1 << per_sector) - 1);
  for (uint64_t i = 0; i <= region->size / region->element / 64; i++) {
    uint64_t bits = region->covered[i];
    for (uint64_t shift = 1; shift < per_sector; shift *= 2) bits |= bits >> shift;
    sectors += __builtin_popcountll(bits & firsts);
  }
  return sectors;
}

uint64_t coverage_list_unread(SampledElements *out, Arena *arena, const Region *region,
                              size_t binding) {
  uint64_t count = region->size / region->element, unread = count;
  for (uint64_t i = 0; i <= count / 64; i++) unread -= __builtin_popcountll(region->covered[i]);
  uint64_t listed = MIN(unread, MOST_UNREAD), word = 0, passed = 0;
  for (uint64_t i = 0; i < listed; i++) {
    uint64_t rank = i * (unread - 1) / MAX(listed - 1, 1);
    while (passed + __builtin_popcountll(~region->covered[word]) <= rank)
      passed += __builtin_popcountll(~region->covered[word++]);
    uint64_t bits = ~region->covered[word];
    for (; rank > passed; rank--) bits &= bits - 1;
    PUSH(arena, *out, (SampledElement){binding, .index = 64 * word + __builtin_ctzll(bits)});
  }
  return unread * region->element;
}
