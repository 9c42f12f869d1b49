// Workloads that are too much work to simulate in full. Their time comes from sampled blocks, so
// the checks here make sure that the kernel does the real work at the real shape.
#include "eval/judge/budgets.h"
#include "eval/judge/cases/shapes.h"
#include "eval/judge/kernel_run.h"
#include "eval/judge/launch_path.h"

// Sampling is off by a tenth at the most, so a kernel that reads less than this reads less than
// all.
#define NEARLY_ALL 0.85

typedef struct {
  const KernelRun *trial;
  LaunchPaths ways;
} Likeness;

static bool takes_same_ways(void *context, const Workload *workload) {
  const Likeness *likeness = context;
  Arena arena = {0};
  LaunchPaths ways = {0};
  launch_paths_add(&ways, &arena, likeness->trial->program, workload);
  bool same = launch_paths_equal(&ways, &likeness->ways);
  arena_free(&arena);
  return same;
}

// Shrinks until the kernel should fit its budget, taking costs to follow the work, and then until
// the reference does. A shape that cannot shrink that far gets the most that the judge ever
// spends.
static bool reduce(TestCase **out, Likeness *likeness, TestCase *test_case, uint64_t cost,
                   Error *err) {
  Oracle *oracle = likeness->trial->oracle;
  Workload workload = test_case->draw.workload;
  double work = workload_work(oracle->problem, &workload);
  double reference_cost = test_case->cost == UINT64_MAX ? 0 : (double)test_case->cost;
  for (bool can_shrink = true, affordable = false; can_shrink && !affordable;) {
    can_shrink = workload_shrink(&workload, oracle->problem, takes_same_ways, likeness);
    double share = workload_work(oracle->problem, &workload) / work;
    uint64_t budget = can_shrink ? REFERENCE_FACTOR * BUDGET_REDUCED : LIMIT_SMALLEST;
    *out = NULL;
    if ((double)cost * share > (can_shrink ? BUDGET_REDUCED : LIMIT_SMALLEST) ||
        (can_shrink && reference_cost * share > 2.0 * (double)budget))
      continue;
    TestCase *reduced = oracle_smaller_round(oracle, test_case, &workload);
    if (!oracle_affords(&affordable, oracle, reduced, budget, err)) return false;
    if (affordable) *out = reduced;
  }
  return true;
}

static bool find_reduced(TestCase **out, KernelRun *trial, TestCase *test_case, uint64_t cost,
                         Error *err) {
  Arena arena = {0};
  Likeness likeness = {.trial = trial};
  launch_paths_add(&likeness.ways, &arena, trial->program, &test_case->draw.workload);
  bool ok = reduce(out, &likeness, test_case, cost, err);
  arena_free(&arena);
  return ok;
}

// What a run loads, over the size of the inputs of the draw that is on the stage. Loading one
// stretch again and again does not count, since the caches absorb it.
static double share_read(const DeviceTensors *stage, const RunResult *run) {
  double bytes = 0;
  for (size_t i = 0; i < stage->problem->tensors.count; i++) {
    const Array *tensor = &stage->tensors[i];
    if (stage->bindings[i].access != ACCESS_OUTPUT)
      bytes += (double)(MIN(tensor->layout.count, tensor->layout.span) *
                        dtype_info(tensor->dtype)->size);
  }
  return bytes > 0 ? (double)MIN(run->counters.global_load_bytes, run->counters.dram_bytes) / bytes
                   : 0;
}

// Where no value can be checked: a kernel that reads all of its inputs at a small shape must do so
// at the real one, unless the reference does not either.
static bool check_effort(KernelRun *trial, const TestCase *test_case, double real_share,
                         double reduced_share, Error *err) {
  if (real_share >= NEARLY_ALL || reduced_share < 1) return true;
  Oracle *oracle = trial->oracle;
  RunResult run;
  RunOptions request = {RUN_SAMPLE, .seed = oracle->seed, .warp_instruction_limit = LIMIT_CHECK};
  if (!device_tensors_run(&run, trial->arena, &oracle->stage, &oracle->reference, &test_case->draw,
                          request, err))
    return false;
  if (run.finding.verdict != VERDICT_OK || share_read(&oracle->stage, &run) >= (1 + NEARLY_ALL) / 2)
    kernel_run_reject(
        trial, test_case,
        text_format(trial->arena,
                    "it reads about %.0f%% of its inputs here, but all of them at a smaller shape",
                    100 * real_share));
  return true;
}

static bool check_smaller(KernelRun *trial, TestCase *test_case, const RunResult *sample,
                          bool spotted, Error *err) {
  const DeviceTensors *stage = &trial->oracle->stage;
  const char *shape = shape_spell(trial->arena, stage->problem, &test_case->draw.workload.shape);
  TestCase *reduced = NULL;
  if (!device_tensors_set(&trial->oracle->stage, &test_case->draw, err)) return false;
  double real_share = share_read(stage, sample);
  if (!find_reduced(&reduced, trial, test_case, sample->counters.warp_instructions, err))
    return false;
  if (!reduced) {
    finding_set(trial->finding, VERDICT_UNSUPPORTED,
                "%s: at %s it is too much work to simulate in full, and no smaller shape takes the "
                "same launches; a GPU can judge it",
                trial->program->kernel->source.name, shape);
    return true;
  }
  RunResult run;
  if (!kernel_run_check(&run, trial, reduced, RUN_TIME, err)) return false;
  if (spotted || !kernel_run_is_open(trial)) return true;
  PUSH(trial->arena, *trial->warnings,
       text_format(trial->arena, "at %s its values were checked at a smaller shape only", shape));
  return check_effort(trial, test_case, real_share, share_read(stage, &run), err);
}

bool kernel_run_check_sampled(Timing *timing, KernelRun *trial, TestCase *test_case, Error *err) {
  size_t spots;
  if (!kernel_run_check_spots(&spots, trial, test_case, timing->run.spots, err)) return false;
  if (!kernel_run_is_open(trial)) return true;
  bool in_full = !spots && timing->run.counters.warp_instructions <= LIMIT_SMALLEST;
  if (in_full && !oracle_affords(&in_full, trial->oracle, test_case, LIMIT_SMALLEST, err))
    return false;
  timing->reduced = !in_full;
  return in_full ? kernel_run_check(&timing->run, trial, test_case, RUN_TIME, err)
                 : check_smaller(trial, test_case, &timing->run, spots > 0, err);
}
