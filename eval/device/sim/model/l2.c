#include "eval/device/sim/model/l2.h"

#include <math.h>
#include <stdlib.h>

enum { WAYS = 16, LEAST_LEVEL = 3, FOLLOWED_LINES = 1024, MOST_ACCESSES = 1 << 18 };

// A miss fetches an aligned pair of sectors. Opening a row of DRAM for less than a line takes as
// long as moving LEAST_BURST bytes, unless the line's row was opened within OPEN_ROW instructions.
enum { LEAST_BURST = 112, OPEN_ROW = 64 };

typedef struct L2Line {
  uint64_t hash, used; // the second by the cache's clock; 0 if the line is empty
  float fetched_at;
  uint8_t valid, dirty;
  bool scratch;
} L2Line;

static double capacity_of(const ChipModel *chip) {
  return chip->chip.l2_bytes * chip->design.l2_usable;
}

int l2_level(const ChipModel *chip, double bytes) {
  double lines = fmin(bytes, capacity_of(chip)) / CACHE_LINE;
  return MAX(ilogb(fmax(lines / FOLLOWED_LINES, 1)), LEAST_LEVEL);
}

void l2_raise_level(LineLog *log, int level) {
  if (level <= log->level) return;
  size_t kept = 0;
  for (size_t i = 0; i < log->accesses.count; i++)
    if (l2_follows(log->accesses.items[i].hash, level))
      log->accesses.items[kept++] = log->accesses.items[i];
  log->accesses.count = kept;
  log->level = level;
}

// At the last level a followed line stands for a megabyte. A log that outgrows it is not used.
enum { LAST_LEVEL = 13 };

void l2_log(LineLog *log, Arena *arena, LineAccess access) {
  if (log->level > LAST_LEVEL || !l2_follows(access.hash, log->level)) return;
  PUSH(arena, log->accesses, access);
  while (log->accesses.count > MOST_ACCESSES && log->level <= LAST_LEVEL)
    l2_raise_level(log, log->level + 1);
}

L2Cache l2_open(Arena *arena, const ChipModel *chip) {
  uint64_t sets = (uint64_t)fmax(capacity_of(chip) / CACHE_LINE / WAYS, 1);
  return (L2Cache){chip, NEW(arena, L2Line, ((sets >> LEAST_LEVEL) + 1) * WAYS), sets,
                   .level = LEAST_LEVEL};
}

static double bytes_in(uint32_t sectors) {
  return SECTOR * __builtin_popcount(sectors);
}

// Only whole sets are followed.
static uint64_t followed_sets(const L2Cache *cache) {
  return MAX(cache->set_count >> cache->level, 1);
}

static double weight_of(const L2Cache *cache) {
  return fmax((double)cache->set_count / (double)followed_sets(cache), ldexp(1, cache->level));
}

// NULL if its set is not followed.
static L2Line *find_line(L2Cache *cache, DramTraffic *traffic, uint64_t hash) {
  uint64_t set = (hash >> 32) * cache->set_count >> 32;
  if (set >= followed_sets(cache) || !l2_follows(hash, cache->level)) return NULL;
  L2Line *ways = cache->lines + set * WAYS, *oldest = ways;
  for (L2Line *line = ways; line < ways + WAYS; line++) {
    if (line->used && line->hash == hash) return line;
    if (line->used < oldest->used) oldest = line;
  }
  traffic->written += bytes_in(oldest->dirty);
  if (oldest->dirty) traffic->write_cost += fmax(bytes_in(oldest->dirty), LEAST_BURST);
  *oldest = (L2Line){hash, .fetched_at = -INFINITY};
  return oldest;
}

static void use_line(L2Cache *cache, DramTraffic *traffic, const LineAccess *access) {
  L2Line *line = find_line(cache, traffic, access->hash);
  if (!line) return;
  line->used = ++cache->clock;
  line->scratch = access->scratch;
  if (access->writes) {
    line->valid |= access->sectors;
    line->dirty |= access->sectors;
  }
  uint32_t missing = access->sectors & ~line->valid;
  if (!missing) return;
  missing = (missing | (missing & 5) << 1 | (missing & 10) >> 1) & ~line->valid;
  bool is_open = fabsf(access->position - line->fetched_at) < OPEN_ROW;
  traffic->fetched += bytes_in(missing);
  traffic->fetch_cost += is_open ? bytes_in(missing) - (LEAST_BURST - 2 * SECTOR)
                                 : fmax(bytes_in(missing), LEAST_BURST);
  line->valid |= missing;
  line->fetched_at = is_open ? -INFINITY : access->position;
}

// Each position becomes the moment at which its block gets there.
typedef struct {
  LineAccess access;
  uint32_t index;
} OrderedAccess;

static int by_moment(const void *a, const void *b) {
  const OrderedAccess *left = a, *right = b;
  if (left->access.position != right->access.position)
    return left->access.position < right->access.position ? -1 : 1;
  if (left->access.block != right->access.block)
    return left->access.block < right->access.block ? -1 : 1;
  return left->index < right->index ? -1 : 1;
}

static DramTraffic replay(L2Cache *cache, const LineLog *log, const Schedule *schedule) {
  Arena arena = {0};
  OrderedAccess *order = NEW(&arena, OrderedAccess, log->accesses.count);
  for (uint32_t i = 0; i < log->accesses.count; i++) {
    LineAccess access = log->accesses.items[i];
    if (schedule) access.position = (float)schedule_moment(schedule, access.block, access.position);
    order[i] = (OrderedAccess){access, i};
  }
  qsort(order, log->accesses.count, sizeof *order, by_moment);
  cache->level = MAX(cache->level, log->level);
  DramTraffic sample = {0};
  for (size_t i = 0; i < log->accesses.count; i++) use_line(cache, &sample, &order[i].access);
  arena_free(&arena);
  double weight = weight_of(cache);
  return (DramTraffic){weight * sample.fetched, weight * sample.written, weight * sample.fetch_cost,
                       weight * sample.write_cost};
}

// Logs a pass over so many sectors of a buffer. Returns the bytes that it leaves out, as the cache
// can hold none of them.
static double sweep(LineLog *log, Arena *arena, const L2Cache *cache, const BufferUse *use,
                    bool writes) {
  double extent = use->high - use->low > use->size / 2 ? use->size : use->high - use->low;
  double bytes = fmin((writes ? use->written : use->read) * SECTOR, fmax(extent, 0));
  double swept = fmin(bytes, 2 * capacity_of(cache->chip));
  uint64_t count = (uint64_t)ceil(swept / CACHE_LINE);
  uint64_t first = extent < use->size ? (uint64_t)use->low / CACHE_LINE : 0;
  if (writes) first += (uint64_t)((bytes - swept) / CACHE_LINE);
  for (uint64_t i = 0; i < count; i++) {
    uint64_t hash = l2_line_hash(use->id, first + i);
    l2_log(
        log, arena,
        (LineAccess){hash, 0, (float)i / (float)count, 15, writes, use->access == ACCESS_SCRATCH});
  }
  return bytes - swept;
}

DramTraffic l2_pass(L2Cache *cache, const LaunchUsage *usage, const Schedule *schedule) {
  if (schedule && usage->lines.level <= LAST_LEVEL) return replay(cache, &usage->lines, schedule);
  Arena arena = {0};
  double bytes = 0, fetched = 0, written = 0;
  for (size_t i = 0; i < usage->buffers.count; i++) bytes += usage->buffers.items[i].size;
  LineLog log = {.level = MAX(l2_level(cache->chip, bytes), cache->level)};
  for (size_t i = 0; i < usage->buffers.count; i++) {
    const BufferUse *use = &usage->buffers.items[i];
    fetched += sweep(&log, &arena, cache, use, false) + use->reread * SECTOR;
    written += sweep(&log, &arena, cache, use, true);
  }
  DramTraffic traffic = replay(cache, &log, NULL);
  arena_free(&arena);
  return (DramTraffic){traffic.fetched + fetched, traffic.written + written,
                       traffic.fetch_cost + fetched, traffic.write_cost + written};
}

double l2_dirty_bytes(const L2Cache *cache) {
  double bytes = 0;
  for (size_t i = 0; i < followed_sets(cache) * WAYS; i++)
    if (!cache->lines[i].scratch) bytes += bytes_in(cache->lines[i].dirty);
  return bytes * weight_of(cache);
}
