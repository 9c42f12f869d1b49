#include "eval/device/sim/exec/footprint.h"

// A footprint has a bit for each grain, in leaves that are made as they are needed.
enum { LEAF_WORDS = 64, LEAF_BITS = 64 * LEAF_WORDS };

static size_t leaf_count(const Launch *launch, const Region *region) {
  return (region->size >> launch->code->global_grain) / LEAF_BITS + 1;
}

static void *take_words(Launch *launch, size_t count) {
  launch->memory_taken += count * sizeof(uint64_t);
  if (launch->memory_taken > launch->session->memory_limit)
    launch->stopped = launch->session->needs_one_core = true;
  return NEW(&launch->arena, uint64_t, count);
}

void footprint_add(const Request *request) {
  Launch *launch = request->warp->launch;
  LaunchBuffer *buffer = request->buffer;
  Pattern *pattern = request->pattern;
  if (request->op->kind == OP_ATOMIC || !(request->writes || buffer->follows_reads)) return;
  uint64_t ***footprint = &buffer->footprints[request->writes];
  if (!*footprint) *footprint = take_words(launch, leaf_count(launch, buffer->region));
  if (!pattern->span_count) pattern_find_spans(pattern, launch->lanes);
  uint32_t grain = launch->code->global_grain;
  for (const ByteSpan *span = pattern->spans; span < pattern->spans + pattern->span_count; span++) {
    uint64_t first = (request->start + span->offset) >> grain;
    uint64_t last = (request->start + span->offset + span->size - 1) >> grain;
    for (uint64_t word = first / 64; word <= last / 64; word++) {
      uint64_t **leaf = &(*footprint)[word / LEAF_WORDS];
      if (!*leaf) *leaf = take_words(launch, LEAF_WORDS);
      (*leaf)[word % LEAF_WORDS] |= bits_in_word(word, first, last);
    }
  }
}

static const uint64_t *leaf_of(const LaunchBuffer *buffer, bool written, size_t index) {
  static const uint64_t empty[LEAF_WORDS];
  uint64_t *const *leaves = buffer->footprints[written];
  return leaves && leaves[index] ? leaves[index] : empty;
}

static bool leaves_overlap(Launch *const *launches, size_t count, size_t buffer, size_t leaf) {
  uint64_t used[LEAF_WORDS] = {0}, written[LEAF_WORDS] = {0}, overlap = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t *reads = leaf_of(&launches[i]->buffers[buffer], false, leaf);
    const uint64_t *writes = leaf_of(&launches[i]->buffers[buffer], true, leaf);
    for (size_t word = 0; word < LEAF_WORDS; word++) {
      overlap |= (writes[word] & used[word]) | (reads[word] & written[word]);
      used[word] |= reads[word] | writes[word];
      written[word] |= writes[word];
    }
  }
  return overlap;
}

static bool buffers_overlap(Launch *const *launches, size_t count, size_t buffer) {
  const LaunchBuffer *first = &launches[0]->buffers[buffer];
  uint32_t uses = 0;
  for (size_t i = 0; i < count; i++) uses |= launches[i]->buffers[buffer].uses;
  if (uses & USE_ATOMIC) return uses != USE_ATOMIC;
  if (!(uses & USE_WRITE)) return false;
  if (uses & USE_READ && !first->follows_reads) return true;
  for (size_t leaf = 0; leaf < leaf_count(launches[0], first->region); leaf++)
    if (leaves_overlap(launches, count, buffer, leaf)) return true;
  return false;
}

bool footprints_overlap(Launch *const *launches, size_t count) {
  for (size_t buffer = 0; buffer < launches[0]->buffer_count; buffer++)
    if (buffers_overlap(launches, count, buffer)) return true;
  return false;
}
