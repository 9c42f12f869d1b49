// l2.h: the L2 cache, of which a sample of the sets is simulated, and the DRAM behind it.
#pragma once

#include "base/rng.h"
#include "eval/device/sim/model/schedule.h"

// It keeps its contents from one step of a run to the next.
typedef struct {
  const ChipModel *chip;
  struct L2Line *lines;
  uint64_t set_count, clock;
  int level; // as in a LineLog
} L2Cache;

// In bytes. The costs count what DRAM could have moved in the time that it took.
typedef struct {
  double fetched, written;
  double fetch_cost, write_cost;
} DramTraffic;

// A line's set is the top of this. Multiples of the golden ratio spread any run of lines evenly.
static inline uint64_t l2_line_hash(uint32_t buffer_id, uint64_t line) {
  return (((uint64_t)buffer_id << 40) + line) * RNG_STRIDE;
}

static inline bool l2_follows(uint64_t hash, int level) {
  return hash <= UINT64_MAX >> level;
}

// The level for a run whose buffers have so many bytes.
int l2_level(const ChipModel *chip, double bytes);

// Adds an access if its line is followed. A log that gets too long follows fewer lines.
void l2_log(LineLog *log, Arena *arena, LineAccess access);
void l2_raise_level(LineLog *log, int level);

// It starts empty, as before a timed run on a GPU.
L2Cache l2_open(Arena *arena, const ChipModel *chip);

// Passes a step through the cache. Without a schedule by depth, as of a step whose blocks did not
// all run, it sweeps once over what the step used of each buffer.
DramTraffic l2_pass(L2Cache *cache, const LaunchUsage *usage, const Schedule *schedule);

// The bytes of tensors other than scratch that have yet to be written to DRAM.
double l2_dirty_bytes(const L2Cache *cache);
