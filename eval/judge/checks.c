// Which rounds a kernel is checked on, and how fully.
#include "eval/judge/budgets.h"
#include "eval/judge/cases/shapes.h"
#include "eval/judge/kernel_run.h"
#include "eval/judge/launch_path.h"

enum { FRESH_SHAPES = 3, ROUTE_TRIES = 200, FEW_WARPS = 1024, FEW_ELEMENTS = 64 };

// In the units of workload_work.
#define TINY_WORK 100
#define FRESH_WORK 1e5
#define ROUTE_WORK 3e6

// How many draws a shape gets: so many sets, each of some flavours.
typedef struct {
  InputDistribution first, end;
  // A few elements can be right by luck, as when a long sum leaves out a term.
  uint64_t sets, sets_if_few;
  uint64_t first_budget; // for the first draw, or 0 to leave it out; the others get BUDGET_CHECK
  bool kept;             // the draws are the same for every kernel
} Quota;

static const Quota LISTED = {0, DISTRIBUTION_COUNT, 1, 3, BUDGET_WORKLOAD, true},
                   TIMED = {0, DISTRIBUTION_COUNT, 1, 3, 0, true},
                   NEW_WAY = {0, DISTRIBUTION_COUNT, 1, 1, BUDGET_REDUCED, false},
                   EXTREME = {DISTRIBUTION_LARGE, DISTRIBUTION_LARGE + 1, 25, 25, 0, true};

// Rounds to check a kernel on.
typedef struct {
  Arena arena;
  KernelRun *trial;
  TestCases test_cases;
  VEC(uint64_t) budgets; // for each; 0 for a full run whatever it costs
} Agenda;

static bool has_few_warps(const KernelRun *trial, const TestCase *test_case) {
  Arena arena = {0};
  bool few = route_at(&arena, trial->program, &test_case->draw.workload).warps <= FEW_WARPS;
  arena_free(&arena);
  return few;
}

// An answer that is kept serves every kernel, so it is worth more than one kernel's budget.
static uint64_t reference_budget(const KernelRun *trial, const TestCase *test_case,
                                 uint64_t budget) {
  bool kept = test_case->kept &&
              shape_bytes(trial->oracle->problem, &test_case->draw.workload.shape) <= KEPT_BYTES;
  return MAX(REFERENCE_FACTOR * budget, kept ? BUDGET_WORKLOAD : 0);
}

// In full if the simulator can afford that within `budget`, and otherwise by sampled blocks.
static bool check_within(KernelRun *trial, TestCase *test_case, uint64_t budget, Error *err) {
  RunResult run;
  bool answered;
  if (!oracle_affords(&answered, trial->oracle, test_case,
                      reference_budget(trial, test_case, budget), err))
    return false;
  if (!oracle_is_simulated(trial->oracle) ||
      (answered && test_case->cost <= REFERENCE_FACTOR * budget && has_few_warps(trial, test_case)))
    return kernel_run_check(&run, trial, test_case, RUN_CHECK, err);
  if (answered && !kernel_run_try_check(&run, trial, test_case, RUN_CHECK, budget, err))
    return false;
  if (answered && !run.gave_up) return true;
  if (!kernel_run_run(&run, trial, test_case, (RunOptions){RUN_SAMPLE, .aim = SAMPLE_FOR_SPOTS},
                      err))
    return false;
  if (answered && run.counters.warp_instructions <= budget)
    return kernel_run_check(&run, trial, test_case, RUN_CHECK, err);
  size_t checked;
  return kernel_run_check_spots(&checked, trial, test_case, run.spots, err);
}

static bool check_item(KernelRun *trial, size_t index, void *context, Error *err) {
  const Agenda *agenda = context;
  TestCase *test_case = agenda->test_cases.items[index];
  uint64_t budget = agenda->budgets.items[index];
  bool ok = budget ? check_within(trial, test_case, budget, err)
                   : kernel_run_check(&(RunResult){0}, trial, test_case, RUN_CHECK, err);
  if (!test_case->kept) arena_free(test_case->arena);
  return ok;
}

// Goes through the agenda if it was `drawn_up`, and frees it.
static bool go_through(Agenda *agenda, bool drawn_up, Error *err) {
  bool ok = drawn_up && kernel_run_each(agenda->trial, agenda->test_cases, check_item, agenda, err);
  arena_free(&agenda->arena);
  return ok;
}

static void add_round(Agenda *agenda, TestCase *test_case, uint64_t budget) {
  PUSH(&agenda->arena, agenda->test_cases, test_case);
  PUSH(&agenda->arena, agenda->budgets, budget);
}

// Whether the shape is cheap and has few elements to judge. Finding its cost here lets all its
// rounds share that.
static bool has_few_elements(bool *out, Oracle *oracle, const Workload *workload, Error *err) {
  TestCase *plain = oracle_round(oracle, workload, DISTRIBUTION_NORMAL, 0);
  if (!oracle_affords(out, oracle, plain, BUDGET_CHECK_REFERENCE, err)) return false;
  *out &= workload_judged_elements(oracle->problem, workload) <= FEW_ELEMENTS;
  return true;
}

static bool add_shape(Agenda *agenda, const Workload *workload, Quota quota, Error *err) {
  KernelRun *trial = agenda->trial;
  Oracle *oracle = trial->oracle;
  bool few = false;
  if (quota.kept && !has_few_elements(&few, oracle, workload, err)) return false;
  // Spikes only show in a sum, and a large output has sums enough.
  if (quota.kept && !few) quota.end = MIN(quota.end, DISTRIBUTION_SPIKY);
  if (quota.kept && !has_default_fills(oracle->problem, &workload->settings)) quota.end = 1;
  uint64_t budget = quota.first_budget;
  for (uint64_t set = 0; set < (few ? quota.sets_if_few : quota.sets); set++)
    for (InputDistribution distribution = quota.first; distribution < quota.end;
         distribution++, budget = BUDGET_CHECK) {
      if (!budget) continue;
      InputSpec draw = {*workload, distribution, .seed = quota.kept ? 0 : rng_next(&trial->rng)};
      add_round(agenda,
                quota.kept ? oracle_round(oracle, workload, distribution, set)
                           : test_case_create(&agenda->arena, draw),
                budget);
    }
  return true;
}

bool kernel_run_check_standard(KernelRun *trial, Error *err) {
  const Oracle *oracle = trial->oracle;
  const Shape *smallest = &oracle->checks.items[0]->draw.workload.shape;
  Agenda agenda = {.trial = trial};
  for (size_t i = 0; i < oracle->checks.count; i++) {
    TestCase *test_case = oracle->checks.items[i];
    add_round(
        &agenda, test_case,
        shape_equal(oracle->problem, &test_case->draw.workload.shape, smallest) ? 0 : BUDGET_CHECK);
  }
  return go_through(&agenda, true, err);
}

static bool check_shapes(KernelRun *trial, const Workload *workloads, size_t count, Quota quota,
                         Error *err) {
  Agenda agenda = {.trial = trial};
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) ok = add_shape(&agenda, &workloads[i], quota, err);
  return go_through(&agenda, ok, err);
}

bool kernel_run_check_listed(KernelRun *trial, Error *err) {
  const Problem *problem = trial->oracle->problem;
  return check_shapes(trial, problem->checks.items, problem->checks.count, LISTED, err);
}

bool kernel_run_check_timed(KernelRun *trial, Error *err) {
  const Problem *problem = trial->oracle->problem;
  return check_shapes(trial, problem->workloads.items, problem->workloads.count, TIMED, err);
}

// Only a few values are likely to be all far below zero, or all far above it, which is what a
// maximum that starts at 0 needs to show. Where the smallest shape costs nothing, it is drawn
// often.
static bool add_extremes(Agenda *agenda, Error *err) {
  const Oracle *oracle = agenda->trial->oracle;
  const TestCase *smallest = oracle->checks.items[0];
  const Workload *workload = &smallest->draw.workload;
  return !has_few_warps(agenda->trial, smallest) ||
         workload_work(oracle->problem, workload) > TINY_WORK ||
         add_shape(agenda, workload, EXTREME, err);
}

// The ways of the shapes that every kernel is checked on.
static LaunchPaths usual_ways(Arena *arena, const KernelRun *trial) {
  LaunchPaths ways = {0};
  for (size_t i = 0; i < trial->oracle->checks.count; i++)
    launch_paths_add(&ways, arena, trial->program, &trial->oracle->checks.items[i]->draw.workload);
  return ways;
}

static bool depends_on_shape(const Problem *problem, const Expr *condition) {
  for (size_t i = 0; condition && i < problem->axes.count; i++)
    if (!problem->axes.items[i].fixed && expr_uses(condition, problem->axes.items[i].name))
      return true;
  return false;
}

static void warn_of_untried(KernelRun *trial, Arena *arena, LaunchPaths *ways) {
  const Kernel *kernel = trial->program->kernel;
  const Problem *problem = kernel->problem;
  for (size_t i = 0; i < problem->workloads.count; i++)
    launch_paths_add(ways, arena, trial->program, &problem->workloads.items[i]);
  for (size_t i = 0; i < problem->checks.count; i++)
    launch_paths_add(ways, arena, trial->program, &problem->checks.items[i]);
  for (size_t i = 0; i < kernel->directives.count; i++) {
    const Directive *directive = &kernel->directives.items[i];
    if (depends_on_shape(problem, directive->condition) &&
        !launch_paths_have_line(ways, directive->line))
      PUSH(trial->arena, *trial->warnings,
           text_format(trial->arena, "%s:%d: no shape that was checked meets this condition",
                       kernel->source.name, directive->line));
  }
}

// A way that only this shape takes is tried on every flavour, and any other shape on one.
static Quota quota_of_drawn(KernelRun *trial, bool is_new_way) {
  if (is_new_way) return NEW_WAY;
  InputDistribution distribution = (InputDistribution)rng_below(&trial->rng, DISTRIBUTION_COUNT);
  return (Quota){distribution, distribution + 1, 1, 1, BUDGET_CHECK, false};
}

static bool add_drawn(Agenda *agenda, Error *err) {
  Arena *arena = &agenda->arena;
  KernelRun *trial = agenda->trial;
  const Problem *problem = trial->oracle->problem;
  LaunchPaths ways = usual_ways(arena, trial);
  Integers thresholds = launch_paths_thresholds(arena, trial->program);
  int tries = FRESH_SHAPES + (thresholds.count ? ROUTE_TRIES : 0);
  for (int i = 0; i < tries; i++) {
    Workload workload;
    bool fresh = i < FRESH_SHAPES;
    bool found =
        fresh || i % 4 == 0
            ? random_workload(&workload, problem, &trial->rng, fresh ? FRESH_WORK : ROUTE_WORK)
            : workload_among(&workload, problem, thresholds, &trial->rng) &&
                  workload_work(problem, &workload) <= ROUTE_WORK;
    if (!found) continue;
    bool is_new_way = launch_paths_add(&ways, arena, trial->program, &workload);
    if ((fresh || is_new_way) &&
        !add_shape(agenda, &workload, quota_of_drawn(trial, is_new_way), err))
      return false;
  }
  warn_of_untried(trial, arena, &ways);
  return true;
}

bool kernel_run_check_drawn(KernelRun *trial, Error *err) {
  if (!kernel_run_is_open(trial)) return true;
  Agenda agenda = {.trial = trial};
  return go_through(&agenda, add_extremes(&agenda, err) && add_drawn(&agenda, err), err);
}
