// Each resource gives a time that the launch cannot beat. Their norm is the estimate: the largest,
// plus something for those that come close, since no two overlap perfectly.
#include "eval/device/sim/model/model.h"

#include <math.h>
#include <stdlib.h>

#include "eval/device/sim/model/latency.h"

#define NORM 3.0
#define DRAM_EFFICIENCY 0.92 // of the data sheet's bandwidth, which a plain copy reaches
#define L2_USABLE 0.6        // of its size, for data that every SM reads
#define FIRST_STEP_US 1.5
#define NEXT_STEP_US 1.8
#define BLOCK_START_CLOCKS 250.0 // from one block's end to the next one's first instruction
#define BLOCKS_PER_CLOCK 0.9     // that the whole chip can start
#define ATOMIC_CLOCKS 2.0        // between two on one sector
#define SM_L2_BYTES_PER_CLOCK 48.0

enum { HOT_LINES = 5, SCHEDULERS = 4 };

typedef enum {
  RESOURCE_DRAM,
  RESOURCE_L2,
  RESOURCE_L1,
  RESOURCE_ISSUE,
  RESOURCE_FP64,
  RESOURCE_SPECIAL,
  RESOURCE_TENSOR,
  RESOURCE_ATOMICS,
  RESOURCE_LATENCY,
  RESOURCE_LAUNCH,
  RESOURCE_LIBRARY,
  RESOURCE_COUNT
} Resource;

static const char *const resource_names[RESOURCE_COUNT] = {
    "dram",   "l2",      "l1",      "issue",  "fp64",   "special",
    "tensor", "atomics", "latency", "launch", "library"};

typedef struct {
  const void *buffer;
  double streamed; // the bytes that had passed through the L2 when its last use began
} L2Use;

typedef struct {
  Arena *arena;
  const Chip *chip;
  const Design *design;
  VEC(L2Use) uses;
  double streamed;
  HotLines lines; // in microseconds
  double blame[RESOURCE_COUNT], shared_blame;
} TimeModel;

// The times of one step, in clocks, and what each op has to do with them.
typedef struct {
  double totals[RESOURCE_COUNT];
  double *by_op[RESOURCE_COUNT]; // in any unit
  double dram_bytes, shared_share;
} Demand;

static double sum_of(const double *values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += values[i];
  return sum;
}

static double extent_of(const BufferUse *use) {
  return use->high - use->low > use->size / 2 ? use->size : use->high - use->low;
}

static double waves_of(const TimeModel *model, const LaunchUsage *usage) {
  return fmax(usage->blocks / (model->chip->sm_count * usage->resident), 1);
}

// The share of something this large that is still in the L2 when it is next wanted.
static double retained(const TimeModel *model, double bytes) {
  return fmin(fmax(2 - bytes / (L2_USABLE * model->chip->l2_bytes), 0), 1);
}

// Notes the use, and says what share an earlier step has left in the L2.
static double warmth(TimeModel *model, const void *buffer) {
  for (L2Use *last_use = model->uses.items;
       last_use && last_use < model->uses.items + model->uses.count; last_use++) {
    if (last_use->buffer != buffer) continue;
    double share = retained(model, model->streamed - last_use->streamed);
    last_use->streamed = model->streamed;
    return share;
  }
  PUSH(model->arena, model->uses, (L2Use){buffer, model->streamed});
  return 0;
}

static double bytes_fetched(const TimeModel *model, const LaunchUsage *usage, const BufferUse *use,
                            double warm) {
  double extent = extent_of(use), asked = use->read * SECTOR, once = fmin(asked, extent);
  if (!asked) return use->reread * SECTOR;
  // Where the blocks that share data are far apart in the grid, each wave fetches it again.
  double waves = waves_of(model, usage),
         each_wave = waves * extent * -expm1(-asked / waves / extent);
  double scattered = fmin(fmax((use->drift / use->blocks - 0.1) / 0.15, 0), 1);
  double again = fmax(each_wave - once, 0) * scattered * (1 - retained(model, extent));
  return once * (1 - warm) + again + use->reread * SECTOR;
}

// Returns the share of far loads that go on to DRAM.
static double demand_memory(Demand *demand, TimeModel *model, const LaunchUsage *usage) {
  double footprint = 0, fetched = 0, asked = 0;
  for (size_t i = 0; i < usage->buffers.count; i++) {
    const BufferUse *use = &usage->buffers.items[i];
    if (!use->high) continue;
    double extent = extent_of(use), written = fmin(use->written * SECTOR, extent);
    double warm = warmth(model, use->buffer);
    fetched += bytes_fetched(model, usage, use, warm);
    asked += (use->read + use->reread) * SECTOR;
    demand->dram_bytes += written * (1 - (use->scratch ? retained(model, 2 * written) : warm));
    footprint += fmin((use->read + use->written) * SECTOR, extent);
    double queues = fmin(fmax(extent / SECTOR, 1), model->chip->sm_count / 2.0);
    demand->totals[RESOURCE_ATOMICS] += use->atomics * ATOMIC_CLOCKS / queues;
  }
  model->streamed += footprint;
  demand->dram_bytes += fetched;
  demand->totals[RESOURCE_DRAM] =
      demand->dram_bytes / (model->chip->bandwidth * DRAM_EFFICIENCY) * model->chip->clock_hz;
  return asked ? fmin(fetched / asked, 1) : 0;
}

static double pipe_clocks(const Design *design, const Op *op, Pipe pipe) {
  const double lanes[PIPE_COUNT] = {[PIPE_FP32] = design->fp32_lanes,
                                    [PIPE_INTEGER] = design->integer_lanes,
                                    [PIPE_FP64] = design->fp64_lanes,
                                    [PIPE_SPECIAL] = 16,
                                    [PIPE_WARPGROUP] = 32 * design->tensor_multiply_adds,
                                    [PIPE_SHUFFLE] = 32.0 / design->request_clocks,
                                    [PIPE_TENSOR] =
                                        32 * design->tensor_multiply_adds * design->warp_mma_share};
  return op->cost.pipe == pipe ? op->cost.work * LANES / lanes[pipe] : 0;
}

// The clocks that each resource of the SMs is busy, summed over them all.
static void demand_pipes(Demand *demand, const TimeModel *model, const LaunchUsage *usage) {
  const Design *design = model->design;
  double fp32 = 0, integer = 0, shared = 0;
  size_t count = usage->code->ops.count;
  for (size_t i = 0; i < count; i++) {
    const Op *op = &usage->code->ops.items[i];
    const OpUse *use = &usage->ops[i];
    double slots = op->follows ? 0 : use->runs * op->cost.slots;
    demand->by_op[RESOURCE_DRAM][i] = use->far_sectors;
    demand->by_op[RESOURCE_L2][i] = use->l2_sectors;
    demand->by_op[RESOURCE_L1][i] = use->l1_clocks + use->shared_clocks + slots * usage->spilled +
                                    use->runs * pipe_clocks(design, op, PIPE_SHUFFLE);
    demand->by_op[RESOURCE_ISSUE][i] = slots * (1 + usage->spilled) / SCHEDULERS;
    demand->by_op[RESOURCE_FP64][i] = use->runs * pipe_clocks(design, op, PIPE_FP64);
    demand->by_op[RESOURCE_SPECIAL][i] = use->runs * pipe_clocks(design, op, PIPE_SPECIAL);
    demand->by_op[RESOURCE_TENSOR][i] = use->runs * (pipe_clocks(design, op, PIPE_TENSOR) +
                                                     pipe_clocks(design, op, PIPE_WARPGROUP));
    demand->by_op[RESOURCE_ATOMICS][i] = op->kind == OP_ATOMIC && use->sectors ? use->threads : 0;
    fp32 += use->runs * pipe_clocks(design, op, PIPE_FP32);
    integer += use->runs * pipe_clocks(design, op, PIPE_INTEGER);
    shared += use->shared_clocks;
  }
  for (Resource resource = RESOURCE_L2; resource <= RESOURCE_TENSOR; resource++)
    demand->totals[resource] = sum_of(demand->by_op[resource], count);
  demand->shared_share = shared / fmax(demand->totals[RESOURCE_L1], 1);
  demand->totals[RESOURCE_ISSUE] = fmax(demand->totals[RESOURCE_ISSUE], fmax(fp32, integer));
}

// The greatest block's cost over the mean one's.
static double unevenness(const LaunchUsage *usage) {
  if (usage->code->shares_work || !usage->total_depth) return 1;
  return fmax(usage->greatest_depth * usage->blocks / usage->total_depth, 1);
}

// What a deep block does more than the others, it does in loops.
static double clocks_in_loops(const LaunchUsage *usage, const double *waits) {
  double clocks = 0, instructions = 0;
  for (size_t i = 0; i < usage->code->ops.count; i++) {
    const Op *op = &usage->code->ops.items[i];
    clocks += op->in_loop * waits[i];
    instructions += op->in_loop * op->instructions * usage->ops[i].runs;
  }
  return instructions ? clocks / instructions : 0;
}

static void demand_launch(Demand *demand, TimeModel *model, const LaunchUsage *usage,
                          double far_share) {
  const Design *design = model->design;
  double *totals = demand->totals, sms = model->chip->sm_count,
         l2_bytes = totals[RESOURCE_L2] * SECTOR;
  // The busiest SM's share of the whole.
  double busiest = fmax(ceil(usage->blocks / sms), unevenness(usage)) / usage->blocks;
  for (Resource resource = RESOURCE_L1; resource <= RESOURCE_TENSOR; resource++)
    totals[resource] *= busiest;
  totals[RESOURCE_L2] =
      l2_bytes * fmax(1 / (design->l2_bytes_per_clock * sms), busiest / SM_L2_BYTES_PER_CLOCK);

  double *waits = demand->by_op[RESOURCE_LATENCY];
  model_latency(waits, usage, design,
                design->l2_latency + far_share * (design->dram_latency - design->l2_latency));
  double per_instruction =
      sum_of(waits, usage->code->ops.count) / fmax(usage->counters.warp_instructions, 1);
  double block = per_instruction * usage->total_depth / usage->blocks,
         waves = waves_of(model, usage);
  // A last wave that is not full still takes a part of a whole one's time.
  waves = (waves + ceil(waves)) / 2;
  double excess = (unevenness(usage) - 1) * usage->total_depth / usage->blocks;
  double deepest = block + excess * fmax(per_instruction, clocks_in_loops(usage, waits));
  totals[RESOURCE_LATENCY] = fmax(waves * (block + BLOCK_START_CLOCKS), deepest);
  totals[RESOURCE_LAUNCH] = usage->blocks / BLOCKS_PER_CLOCK;
}

static void blame_line(TimeModel *model, int line, double microseconds) {
  if (!line || microseconds <= 0) return;
  size_t i = model->lines.count;
  while (i && model->lines.items[i - 1].line != line) i--;
  if (i)
    model->lines.items[i - 1].share += microseconds;
  else
    PUSH(model->arena, model->lines, (HotLine){line, microseconds});
}

static void blame(TimeModel *model, const Demand *demand, const LaunchUsage *usage,
                  Resource resource, double microseconds) {
  size_t count = usage->code ? usage->code->ops.count : 0;
  double total = sum_of(demand->by_op[resource], count);
  model->blame[resource] += microseconds;
  if (resource == RESOURCE_L1) model->shared_blame += microseconds * demand->shared_share;
  if (total <= 0) blame_line(model, usage->line, microseconds);
  for (size_t i = 0; i < count && total > 0; i++)
    blame_line(model, usage->code->ops.items[i].line,
               microseconds * demand->by_op[resource][i] / total);
}

static double model_step(Counters *counters, TimeModel *model, const LaunchUsage *usage,
                         double overhead) {
  Arena arena = {0};
  Demand demand = {0};
  double far_share = demand_memory(&demand, model, usage);
  if (usage->library_us > 0)
    return blame(model, &demand, usage, RESOURCE_LIBRARY, usage->library_us), usage->library_us;
  if (usage->code) {
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
      demand.by_op[resource] = NEW(&arena, double, usage->code->ops.count);
    demand_pipes(&demand, model, usage);
    demand_launch(&demand, model, usage, far_share);
  }
  double powers[RESOURCE_COUNT];
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    powers[resource] = pow(demand.totals[resource], NORM);
  double sum = sum_of(powers, RESOURCE_COUNT),
         time = pow(sum, 1 / NORM) / model->chip->clock_hz * 1e6;
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    blame(model, &demand, usage, resource,
          (sum ? time * powers[resource] / sum : 0) + (resource == RESOURCE_LAUNCH ? overhead : 0));
  counters_add(counters, &usage->counters, 1);
  counters->dram_bytes += (uint64_t)demand.dram_bytes;
  arena_free(&arena);
  return time + overhead;
}

static int by_share(const void *a, const void *b) {
  const HotLine *left = a, *right = b;
  return left->share != right->share ? (left->share < right->share) * 2 - 1
                                     : left->line - right->line;
}

static const char *bottleneck(const TimeModel *model) {
  Resource worst = RESOURCE_LAUNCH;
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    if (model->blame[resource] > model->blame[worst]) worst = resource;
  bool shared = worst == RESOURCE_L1 && model->shared_blame > model->blame[worst] / 2;
  return shared ? "shared" : resource_names[worst];
}

static double occupancy_of(const Chip *chip, const LaunchUsage *usage) {
  double blocks = fmin(usage->resident, ceil(usage->blocks / chip->sm_count));
  return blocks * usage->warps * LANES / chip->threads_per_sm;
}

void model_run(SimResult *out, Arena *arena, const ChipModel *chip, const LaunchUsage *usages,
               size_t count) {
  TimeModel model = {.arena = arena, .chip = &chip->chip, .design = &chip->design};
  double longest = 0;
  for (size_t i = 0; i < count; i++) {
    double time = model_step(&out->counters, &model, &usages[i], i ? NEXT_STEP_US : FIRST_STEP_US);
    out->time_us += time;
    out->library_us += usages[i].library_us;
    if (!usages[i].code || time <= longest) continue;
    longest = time;
    out->occupancy = occupancy_of(&chip->chip, &usages[i]);
  }
  out->bottleneck = bottleneck(&model);
  if (model.lines.count) qsort(model.lines.items, model.lines.count, sizeof(HotLine), by_share);
  out->hot_lines = model.lines;
  out->hot_lines.count = MIN(model.lines.count, HOT_LINES);
  for (size_t i = 0; i < out->hot_lines.count; i++) out->hot_lines.items[i].share /= out->time_us;
}
