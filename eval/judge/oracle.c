#include "eval/judge/oracle.h"

#include "base/file.h"
#include "eval/judge/budgets.h"
#include "eval/judge/cases/shapes.h"
#include "eval/judge/script.h"

// In the units of workload_work.
#define TRIFLING_WORK 1e4

bool oracle_is_simulated(const Oracle *oracle) {
  return !oracle->device->info.measured;
}

void oracle_blame(Error *err, Oracle *oracle, const char *role, const Finding *finding,
                  const InputSpec *draw) {
  oracle->blamed = finding->verdict;
  Arena arena = {0};
  error_set(err, ERROR_INPUT, "the %s of %s is rejected (%s): %s%s%s", role, oracle->problem->name,
            verdict_name(finding->verdict), finding->message, draw ? "\nat " : "",
            draw ? input_spec_describe(&arena, oracle->problem, draw) : "");
  arena_free(&arena);
}

static bool build(Program *out, Oracle *oracle, const char *role, Source source,
                  const Problem *view, Toolchain tools, Error *err) {
  if (!source.text) return true;
  Arena *arena = &oracle->arena;
  if (source_is_python(source)) {
    Script script = {tools.interpreter, source, role, oracle->problem, .view = view};
    *out = script_program(arena, script, oracle->device);
    return true;
  }
  Finding finding = {0};
  Program compiled;
  if (!program_parse(&compiled, &finding, arena, source, view, err) ||
      !program_compile(&compiled, &finding, arena, &oracle->device->info.chip, tools.compiler,
                       err) ||
      (finding.verdict == VERDICT_OK &&
       !program_load(out, &finding, arena, &compiled, oracle->device, err)))
    return false;
  if (finding.verdict != VERDICT_OK)
    oracle_blame(err, oracle, view == oracle->problem ? role : path_name(source.name), &finding,
                 NULL);
  return finding.verdict == VERDICT_OK;
}

static bool build_programs(Oracle *oracle, Toolchain tools, Error *err) {
  const Problem *problem = oracle->problem;
  return build(&oracle->reference, oracle, "reference", problem->reference, problem, tools, err) &&
         build(&oracle->baseline, oracle, "baseline", problem->baseline, problem, tools, err) &&
         build(&oracle->generator, oracle, "inputs", problem->inputs,
               problem_for_inputs(&oracle->arena, problem), tools, err) &&
         build(&oracle->checker, oracle, "check", problem->check,
               problem_for_check(&oracle->arena, problem), tools, err);
}

TestCase *test_case_create(Arena *arena, InputSpec draw) {
  TestCase *test_case = NEW(arena, TestCase, 1);
  *test_case = (TestCase){NEW(arena, Arena, 1), .draw = draw};
  arena_adopt(arena, test_case->arena);
  return test_case;
}

// A new one takes its cost from those of the same shape.
static TestCase *keep_round(TestCases *test_cases, Arena *arena, const Oracle *oracle,
                            const Workload *workload, InputDistribution distribution,
                            uint64_t set) {
  const Problem *problem = oracle->problem;
  Str axes = {(const char *)workload->shape.axes, problem->axes.count * sizeof(int64_t)};
  uint64_t seed = rng_at(oracle->seed ^ hash_u64(axes), set * DISTRIBUTION_COUNT + distribution),
           cost = 0;
  for (size_t i = 0; i < test_cases->count; i++) {
    TestCase *kept = test_cases->items[i];
    const Workload *other = &kept->draw.workload;
    if (!shape_equal(problem, &other->shape, &workload->shape) ||
        other->settings.fills != workload->settings.fills)
      continue;
    if (kept->draw.seed == seed) return kept;
    cost = MAX(cost, kept->cost);
  }
  TestCase *added = test_case_create(arena, (InputSpec){*workload, distribution, .seed = seed});
  added->kept = true;
  added->cost = cost;
  PUSH(arena, *test_cases, added);
  return added;
}

TestCase *oracle_round(Oracle *oracle, const Workload *workload, InputDistribution distribution,
                       uint64_t set) {
  return keep_round(&oracle->test_cases, &oracle->arena, oracle, workload, distribution, set);
}

TestCases oracle_workload_rounds(Arena *arena, Oracle *oracle) {
  TestCases test_cases = {0};
  for (size_t i = 0; i < oracle->problem->workloads.count; i++)
    PUSH(arena, test_cases,
         oracle_round(oracle, &oracle->problem->workloads.items[i], DISTRIBUTION_NORMAL, 0));
  return test_cases;
}

TestCase *oracle_smaller_round(const Oracle *oracle, TestCase *test_case,
                               const Workload *workload) {
  return keep_round(&test_case->smaller, test_case->arena, oracle, workload, DISTRIBUTION_NORMAL,
                    0);
}

// A small shape is simply tried. Otherwise sampled blocks tell the cost. A reference that does not
// finish them is too costly, unless the shape is so small that it can only be stuck.
static bool estimate_cost(Oracle *oracle, TestCase *test_case, Error *err) {
  double bytes = shape_bytes(oracle->problem, &test_case->draw.workload.shape);
  if (bytes <= SMALL_BYTES && !oracle->reference.script &&
      !oracle_try_answer(oracle, test_case, BUDGET_CHECK_REFERENCE, err))
    return false;
  if (test_case->cost) return true;
  test_case->cost = UINT64_MAX;
  if (bytes > SIMULATED_BYTES) return true;
  Arena arena = {0};
  RunResult run;
  RunOptions request = {RUN_SAMPLE, .aim = SAMPLE_FOR_COST, .seed = oracle->seed,
                        .warp_instruction_limit = LIMIT_SMALLEST};
  bool ok = device_tensors_run(&run, &arena, &oracle->stage, &oracle->reference, &test_case->draw,
                               request, err);
  arena_free(&arena);
  if (!ok) return false;
  Verdict verdict = run.finding.verdict;
  bool is_small = workload_work(oracle->problem, &test_case->draw.workload) < TRIFLING_WORK;
  if (verdict == VERDICT_OK) test_case->cost = MAX(run.counters.warp_instructions, 1);
  if (verdict == VERDICT_OK || (verdict == VERDICT_TIMEOUT && !is_small)) return true;
  oracle_blame(err, oracle, "reference", &run.finding, &test_case->draw);
  return false;
}

bool oracle_affords(bool *out, Oracle *oracle, TestCase *test_case, uint64_t budget, Error *err) {
  bool settled = !oracle_is_simulated(oracle);
  if (!settled && !test_case->cost && !estimate_cost(oracle, test_case, err)) return false;
  *out = settled || test_case->cost <= budget;
  return true;
}

static bool refuse_size(Oracle *oracle, const InputSpec *smallest, Error *err) {
  oracle->blamed = VERDICT_UNSUPPORTED;
  Arena arena = {0};
  error_set(err, ERROR_INPUT,
            "%s has no shape small enough for the simulator, not even %s; give its large axes a "
            "range, such as {\"min\": 1, \"max\": 4096}, or use a GPU",
            oracle->problem->name, shape_spell(&arena, oracle->problem, &smallest->workload.shape));
  arena_free(&arena);
  return false;
}

// The smallest shape must be checked. The others are, as far as the reference is cheap on them.
static bool choose_checks(Oracle *oracle, Error *err) {
  InputSpecs draws =
      standard_draws(&oracle->arena, oracle->problem, oracle->seed, !oracle_is_simulated(oracle));
  uint64_t spent = 0, smallest_cost = 0;
  for (const InputSpec *draw = draws.items; draw < draws.items + draws.count; draw++) {
    bool is_smallest =
        shape_equal(oracle->problem, &draw->workload.shape, &draws.items[0].workload.shape);
    if (!is_smallest && spent > BUDGET_CHECKS_REFERENCE) break;
    TestCase *test_case = oracle_round(oracle, &draw->workload, draw->distribution, 0);
    uint64_t budget = is_smallest ? LIMIT_SMALLEST : MAX(BUDGET_CHECK_REFERENCE, 4 * smallest_cost);
    bool affordable;
    if (!oracle_affords(&affordable, oracle, test_case, budget, err)) return false;
    if (!affordable && is_smallest) return refuse_size(oracle, draw, err);
    if (!affordable) continue;
    if (!oracle_answer(oracle, test_case, err)) return false;
    PUSH(&oracle->arena, oracle->checks, test_case);
    if (is_smallest)
      smallest_cost = test_case->cost;
    else
      spent += test_case->cost;
  }
  return true;
}

Oracle *oracle_open(Verdict *blamed, const Problem *problem, Device *device, Toolchain tools,
                    uint64_t seed, Error *err) {
  Arena arena = {0};
  Oracle *oracle = NEW(&arena, Oracle, 1);
  *oracle = (Oracle){arena, problem, device, .seed = seed, .cores = tools.cores};
  oracle->stage = (DeviceTensors){problem, device,
                                  .generator = problem->inputs.text ? &oracle->generator : NULL};
  if (build_programs(oracle, tools, err) && choose_checks(oracle, err)) return oracle;
  *blamed = oracle->blamed;
  oracle_close(oracle);
  return NULL;
}

void oracle_close(Oracle *oracle) {
  if (!oracle) return;
  device_tensors_clear(&oracle->stage);
  arena_free(&oracle->arena);
}
