#include "eval/device/sim/estimate.h"

#include <math.h>

#include "base/rng.h"
#include "eval/device/sim/check/report.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/collect.h"
#include "eval/device/sim/run.h"

enum { FEW_BLOCKS = 4, EVEN_PAIRS = 16, MAX_PAIRS = 256 };

typedef struct {
  SimRun *run;
  RunStep *step;
  Launch *launch;
  uint64_t blocks, seed, effort, spent;
  VEC(BlockReport *) reports;
  size_t weighed; // so many of the reports are in the step's usage
} Sampler;

static bool has_run(const Sampler *sampler, uint64_t index) {
  EACH_VALUE (report, sampler->reports)
    if (report->index == index) return true;
  return false;
}

static bool can_go_on(const Sampler *sampler) {
  return run_is_ok(sampler->run) && !launch_is_waiting(sampler->launch);
}

// Returns its instructions.
static uint64_t take_block(Sampler *sampler, uint64_t index) {
  if (!can_go_on(sampler)) return 0;
  BlockReport *report = NEW(&sampler->run->arena, BlockReport, 1);
  PUSH(&sampler->run->arena, sampler->reports, report);
  launch_block(sampler->launch, index, report);
  sampler->spent += report->instructions;
  return report->instructions;
}

// The blocks taken since the last call stand for `blocks` of the grid.
static void weigh(Sampler *sampler, uint64_t blocks) {
  double weight = (double)blocks / (double)MAX(sampler->reports.count - sampler->weighed, 1);
  launch_collect(&sampler->run->usage, &sampler->run->step_arena, sampler->launch, weight);
  sampler->weighed = sampler->reports.count;
}

static bool has_enough(const Sampler *sampler, uint64_t pairs, bool even) {
  return sampler->spent > sampler->effort * (even && pairs > 1 ? 1 : 8) ||
         (even && pairs >= EVEN_PAIRS);
}

// A block and its mirror image cancel any trend along the grid's axes, such as a causal mask makes.
// Steps of the golden ratio spread the pairs evenly, from a start that the kernel cannot foresee.
static void take_pairs(Sampler *sampler) {
  Rng rng = {rng_at(sampler->seed, sampler->step - sampler->run->steps)};
  uint64_t half = sampler->blocks / 2 - 1, least = UINT64_MAX, most = 0;
  double place = rng_unit(&rng);
  for (uint64_t pairs = 1; pairs <= MIN(half, MAX_PAIRS) && can_go_on(sampler); pairs++) {
    place = fmod(place + (sqrt(5) - 1) / 2, 1);
    uint64_t index = 1 + (uint64_t)(place * (double)half);
    while (has_run(sampler, index)) index = index % half + 1;
    uint64_t cost = take_block(sampler, index);
    cost += take_block(sampler, sampler->blocks - 1 - index);
    least = MIN(least, cost);
    most = MAX(most, cost);
    if (has_enough(sampler, pairs, most - least <= most / 32)) break;
  }
}

static void take_the_rest(Sampler *sampler) {
  for (uint64_t index = 0; index < sampler->blocks && run_is_ok(sampler->run); index++)
    if (!has_run(sampler, index)) launch_block(sampler->launch, index, NULL);
  launch_finish(sampler->launch);
  launch_collect(&sampler->run->usage, &sampler->run->step_arena, sampler->launch, 1);
  sampler->step->whole = true;
}

// For blocks that wait for those before them, as in a scan.
static void take_the_first(Sampler *sampler) {
  launch_abandon(sampler->launch);
  launch_collect(&sampler->run->usage, &sampler->run->step_arena, sampler->launch, 0);
  sampler->run->usage = (LaunchUsage){0};
  sampler->reports.count = sampler->weighed = 0;
  for (uint64_t index = 1; index < MIN(2 * EVEN_PAIRS, sampler->blocks - 1); index++)
    take_block(sampler, index);
  launch_abandon(sampler->launch);
  weigh(sampler, sampler->blocks);
}

// The first and the last block are often unlike the others, so they stand only for themselves.
// The last goes first, since it has the largest indices, and the budget may end within it.
static void sample_launch(Sampler *sampler) {
  bool resident = sampler->blocks <= launch_capacity(sampler->launch);
  bool shares_work = sampler->step->setup.code->shares_work &&
                     sampler->blocks <= 2 * launch_capacity(sampler->launch);
  if (sampler->blocks > FEW_BLOCKS && !shares_work) {
    take_block(sampler, sampler->blocks - 1);
    take_block(sampler, 0);
    if (can_go_on(sampler)) weigh(sampler, 2);
    take_pairs(sampler);
    if (!run_is_ok(sampler->run)) return;
    if (can_go_on(sampler))
      weigh(sampler, sampler->blocks - 2);
    else if (!resident)
      take_the_first(sampler);
    if (can_go_on(sampler)) return;
  }
  take_the_rest(sampler);
}

// Zeros are the guess that is least likely to lead a later launch astray.
static void start_guessing(SimRun *run) {
  run->session.incomplete = true;
  EACH_VALUE (region, run->regions) {
    if (region->access < ACCESS_OUTPUT) continue;
    region->byte = 0;
    region_set_uninit(region, false);
  }
}

typedef struct {
  SimResult *out;
  SampledRun options;
} EstimateContext;

// A launch may use half of the budget that is left, so that one that is too long hides no later
// one.
static bool sample_step(SimRun *run, RunStep *step, Launch *launch, void *context) {
  SimResult *out = ((EstimateContext *)context)->out;
  SampledRun options = ((EstimateContext *)context)->options;
  Session *session = &run->session;
  bool is_last = step + 1 == run->steps + run->step_count;
  uint64_t left = options.budget - MIN(session->executed, options.budget);
  session->budget = session->executed + MAX(is_last ? left : left / 2, 1);
  session->next_look = session->executed;
  Sampler sampler = {run,          step,
                     launch,       setup_clusters(&step->setup),
                     options.seed, .effort = options.effort / run->step_count};
  sample_launch(&sampler);
  EACH_VALUE (report, sampler.reports) out->rough |= report->steered;
  if (!step->whole || session->cut_short) start_guessing(run);
  out->cut_short |= session->cut_short;
  session->cut_short = false;
  return true;
}

void run_estimate(SimResult *out, Arena *arena, const ChipModel *model, const RunRequest *request,
                  SampledRun options) {
  SimRun run = {.session = {.checked = true, .timed = true, .budget = options.budget}};
  run_begin(&run, out, model, request);
  if (run_steps(&run, LAUNCH_SAMPLE, sample_step, &(EstimateContext){out, options}) &&
      !run.session.incomplete)
    session_check_outputs(&run.session);
  run.session.cut_short = out->cut_short && run_is_ok(&run);
  run_finish(out, arena, &run);
}
