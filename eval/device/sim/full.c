#include "eval/device/sim/full.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread_pool.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/coverage.h"
#include "eval/device/sim/exec/grid.h"
#include "eval/device/sim/run.h"

enum { FILL_STRIDE = 1 << 21 };

typedef struct {
  Region *region;
  const Session *session;
} RegionFill;

static bool fill_part(void *context, size_t part) {
  const RegionFill *fill = context;
  size_t start = part * FILL_STRIDE;
  region_make_pages(fill->region, start, MIN(fill->region->size - start, FILL_STRIDE));
  return clock_now() <= fill->session->deadline;
}

// A run with a budget is likely to give up before it gets far into a large region, whose pages are
// then left to be made as they are touched.
static bool make_regions(SimRun *run, int cores) {
  uint64_t budget = run->session.budget;
  for (size_t i = 0; i < run->regions.count && !run->session.cut_short; i++) {
    Region *region = run->regions.items[i];
    region->dense = !budget || region->size <= budget * LANES;
    if (!region->dense || !region->pages_unready) continue;
    pages_expect_use(region->data, region->size);
    Tasks tasks = {(region->size + FILL_STRIDE - 1) / FILL_STRIDE, fill_part,
                   .context = &(RegionFill){region, &run->session}};
    run->session.cut_short = thread_pool_run(&tasks, cores) < tasks.count;
  }
  return !run->session.cut_short;
}

// What the inputs have had read adds up over the launches, and stores count in each by itself.
static void begin_coverage(SimRun *run) {
  for (size_t i = 0; i < run->request->binding_count; i++) {
    Region *region = run->regions.items[i];
    if (region->access != ACCESS_INPUT) bits_destroy(&region->covered, region);
    if (!region->covered &&
        (region->access != ACCESS_INPUT || dtype_is_float(run->request->bindings[i].dtype)))
      region->covered = bits_create(region);
  }
}

static bool run_grid(SimRun *run, RunStep *step, Launch *launch, void *context) {
  const FullRun *options = context;
  step->usage = (LaunchUsage){0};
  if (run->session.timed) begin_coverage(run);
  if (!make_regions(run, options->cores)) return false;
  return options->order_seed && step->setup.code->depends_on_order
             ? launch_run_shuffled(launch, options->order_seed)
             : grid_run(&step->usage, &run->arena, launch, options->cores);
}

static void run_whole(SimRun *run, FullRun options) {
  Session *session = &run->session;
  double warps = 0;
  for (const RunStep *step = run->steps; step < run->steps + run->step_count; step++)
    warps +=
        (double)grid_size(step->setup.grid) * ceil((double)grid_size(step->setup.block) / LANES);
  session->all_warps = (uint64_t)warps;
  session->pace = (double)session->budget / fmax(warps, 1);
  session->executed = session->next_look = session->started_warps = session->latest_end = 0;
  session->needs_one_core = false;
  for (size_t i = 0; i < run->regions.count; i++) {
    bits_destroy(&run->regions.items[i]->covered, run->regions.items[i]);
    run->regions.items[i]->stored_twice = false;
  }
  if (run_steps(run, LAUNCH_EXACT, run_grid, &options)) session_check_outputs(session);
}

void run_checked(SimResult *out, const ChipModel *model, const RunRequest *request,
                 CheckedRun options) {
  SimRun run = {.session = {.checked = true,
                            .backward = options.backward,
                            .budget = options.budget,
                            .stall_limit = options.stall_limit}};
  run_begin(&run, out, model, request);
  run_whole(&run, (FullRun){.cores = 1});
  run_finish(out, NULL, &run);
}

// A run on several cores may have to start again, from what tensors that are updated in place held
// at first. A fill can be made again, and the rest is copied. NULL if there is no room for that.
static uint8_t **save_inouts(SimRun *run) {
  uint8_t **copies = NEW(&run->arena, uint8_t *, run->regions.count);
  size_t room = run->session.memory_limit / 2;
  for (size_t i = 0; i < run->regions.count; i++) {
    Region *region = run->regions.items[i];
    if (region->access != ACCESS_INOUT || (region->has_fill && !region->changed)) continue;
    if (region->size > room) return NULL;
    room -= region->size;
    region_read(region, copies[i] = arena_alloc(&run->arena, region->size, 1), 0, region->size);
  }
  return copies;
}

static void restore_inouts(SimRun *run, uint8_t *const *copies) {
  for (size_t i = 0; i < run->regions.count; i++) {
    Region *region = run->regions.items[i];
    if (copies[i])
      region_write(region, copies[i], 0, region->size);
    else if (region->access == ACCESS_INOUT)
      region_fill(region, &region->fill, 0);
  }
}

static void report_coverage(SimResult *out, Arena *arena, const SimRun *run) {
  for (size_t i = 0; i < run->request->binding_count; i++) {
    const Region *region = run->regions.items[i];
    out->may_race |= region->stored_twice;
    if (region->access == ACCESS_INPUT && region->covered)
      coverage_list_unread(&out->unread, arena, region, i);
  }
  for (const RunStep *step = run->steps; step < run->steps + run->step_count; step++)
    out->communicates |= step->setup.code && step->setup.code->communicates;
}

void run_full(SimResult *out, Arena *arena, const ChipModel *model, const RunRequest *request,
              FullRun options) {
  SimRun run = {.session = {.timed = !options.untimed,
                            .backward = options.order_seed,
                            .budget = options.budget,
                            .memory_limit = options.spare_bytes,
                            .progress = options.progress,
                            .context = options.context}};
  run_begin(&run, out, model, request);
  uint8_t **inouts = options.cores > 1 ? save_inouts(&run) : NULL;
  if (!inouts) options.cores = 1;
  run_whole(&run, options);
  if (inouts && run.session.needs_one_core) {
    restore_inouts(&run, inouts);
    options.cores = 1;
    run_whole(&run, options);
  }
  if (run_is_ok(&run) && run.session.timed) report_coverage(out, arena, &run);
  run_finish(out, arena, &run);
}
