// Going backward through the launches, a slice that works out nothing but addresses shows which
// blocks write what is wanted. What those blocks read is then wanted from the launches before.
#include "eval/device/sim/elements.h"

#include "eval/device/sim/check/report.h"
#include "eval/device/sim/run.h"

// Up to so many elements, searching for each one's block is quicker than looking at every block.
enum { FEW_ELEMENTS = 32, TRIAL_BLOCKS = 64 };

// Whether the blocks that remain would fit the budget, at the rate so far.
static bool on_course(const Session *session, uint64_t started, uint64_t done, uint64_t count) {
  double each = (double)(session->executed - started) / (double)done;
  return !session->budget || done < MIN(TRIAL_BLOCKS, count / 1024 + 2) ||
         (double)started + each * (double)count <= (double)session->budget;
}

static void add_pick(SimRun *run, RunStep *step, uint64_t block) {
  EACH_VALUE (pick, step->picks)
    if (pick == block) return;
  PUSH(&run->arena, step->picks, block);
}

static void want(SimRun *run, const SampledElement *element) {
  Region *region = run->regions.items[element->binding];
  if (element->index >= region->size / region->element) return;
  if (!region->wanted) region->wanted = bits_create(region);
  bits_set(region->wanted, region, element->index * region->element, region->element);
}

static bool trace(BlockReport *report, Launch *launch, uint64_t index) {
  return launch_block(launch, index, report) && !report->steered && !launch_is_waiting(launch);
}

// Most kernels write their output in the order of their blocks, or of their rows of blocks. Most
// others still leave its ends to the first block and the last.
static bool find_writer(SimRun *run, RunStep *step, Launch *launch, const SampledElement *element) {
  Region *region = run->regions.items[element->binding];
  uint64_t address = region->address + element->index * region->element, low = 0,
           high = setup_clusters(&step->setup);
  BlockReport report = {0};
  want(run, element);
  bool traced =
      trace(&report, launch, element->index < region->size / region->element / 2 ? 0 : high - 1);
  if (report.is_wanted) high = (low = report.index) + 1;
  while (high - low > 1 && traced) {
    traced = trace(&report, launch, low + (high - low) / 2);
    *(report.lowest <= address ? &low : &high) = report.index;
  }
  uint64_t reach = MIN(low + 1, step->setup.grid.y > 1 ? step->setup.grid.x : 1);
  for (uint64_t back = 0; back < reach && traced && !(back && report.is_wanted); back++)
    traced = trace(&report, launch, low - back);
  bits_destroy(&region->wanted, region);
  if (traced && report.is_wanted) add_pick(run, step, report.index);
  return traced && report.is_wanted;
}

// With plain stores in the last launch, one writer of an element is all its writers.
static bool find_writers(SimRun *run, RunStep *step, SampledElements elements) {
  if (elements.count > FEW_ELEMENTS || step->step->kind != STEP_LAUNCH ||
      step->setup.code->has_strong_writes)
    return false;
  Launch *launch = run_launch(run, step, LAUNCH_STORES);
  bool found = launch;
  for (size_t i = 0; found && i < elements.count; i++)
    found = find_writer(run, step, launch, &elements.items[i]);
  if (launch) launch_close(launch);
  if (!found) step->picks.count = 0;
  return found;
}

static bool scan_stores(SimRun *run, RunStep *step) {
  Launch *launch = run_launch(run, step, LAUNCH_STORES);
  if (!launch) return false;
  uint64_t count = setup_clusters(&step->setup), started = run->session.executed, done = 0;
  BlockReport report;
  while (done < count && trace(&report, launch, done) &&
         on_course(&run->session, started, done + 1, count)) {
    if (report.is_wanted) PUSH(&run->arena, step->picks, done);
    done++;
  }
  launch_close(launch);
  return done == count;
}

static uint64_t blocks_to_run(const RunStep *step) {
  return step->whole ? setup_clusters(&step->setup) : step->picks.count;
}

static uint64_t nth_block(const RunStep *step, uint64_t nth) {
  return step->whole ? nth : step->picks.items[nth];
}

static bool scan_loads(SimRun *run, RunStep *step) {
  Launch *launch = run_launch(run, step, LAUNCH_LOADS);
  if (!launch) return false;
  uint64_t count = blocks_to_run(step), started = run->session.executed, done = 0;
  BlockReport report;
  while (done < count && trace(&report, launch, nth_block(step, done)) &&
         on_course(&run->session, started, done + 1, count))
    done++;
  launch_close(launch);
  return done == count;
}

static bool any_launch_before(const SimRun *run, const RunStep *step) {
  while (step > run->steps && step[-1].step->kind == STEP_MEMSET) step--;
  return step > run->steps;
}

// False if all the steps before this one must run whole.
static bool plan_step(SimRun *run, RunStep *step, bool has_writers) {
  if (step->step->kind == STEP_LIBRARY) return false;
  if (step->step->kind == STEP_MEMSET) {
    Region *region = run->regions.items[step->step->memset.binding];
    bits_destroy(&region->wanted, region);
    return true;
  }
  step->whole = (!has_writers && !scan_stores(run, step)) || step->setup.code->communicates;
  return !any_launch_before(run, step) || scan_loads(run, step);
}

// A slice has no checks and may have lost track, so a launch in which one goes wrong just runs
// whole.
static void plan(SimRun *run, SampledElements elements) {
  RunStep *step = run->steps + run->step_count;
  bool has_writers = run->step_count && find_writers(run, step - 1, elements);
  for (size_t i = 0; !has_writers && i < elements.count; i++) want(run, &elements.items[i]);
  for (; step > run->steps && run_is_ok(run); has_writers = false)
    if (!plan_step(run, --step, has_writers)) break;
  while (step > run->steps) (--step)->whole = true;
  *run->session.finding = (Finding){0};
}

static bool run_picks(SimRun *run, RunStep *step, Launch *launch, void *context UNUSED) {
  uint64_t count = blocks_to_run(step), started = run->session.executed;
  for (uint64_t i = 0; i < count; i++)
    if (!launch_block(launch, nth_block(step, i), NULL) ||
        !on_course(&run->session, started, i + 1, count))
      return false;
  return launch_finish(launch);
}

static void read_element(const SimRun *run, SampledElement *element) {
  Region *region = run->regions.items[element->binding];
  uint64_t offset = element->index * region->element;
  element->known = element->index < region->size / region->element;
  if (element->known) region_read(region, &element->bits, offset, region->element);
}

void run_elements(SimResult *out, SampledElements elements, const ChipModel *model,
                  const RunRequest *request, uint64_t budget) {
  SimRun run = {.session.budget = budget};
  run_begin(&run, out, model, request);
  EACH (element, elements) *element = (SampledElement){element->binding, .index = element->index};
  plan(&run, elements);
  if (run_is_ok(&run) && run_steps(&run, LAUNCH_EXACT, run_picks, NULL))
    for (size_t i = 0; i < elements.count; i++) read_element(&run, &elements.items[i]);
  run_finish(out, NULL, &run);
}
