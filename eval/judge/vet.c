#include "eval/judge/vet.h"

#include <math.h>

#include "eval/judge/budgets.h"
#include "eval/judge/cases/shapes.h"
#include "eval/judge/resident.h"
#include "eval/judge/thread_pool.h"

// A small output may be trivial by chance, so it takes more draws to be sure.
enum { DRAWS = 2, DRAWS_IF_SMALL = 16, SMALL_OUTPUT = 1024, PROBED_SPOTS = 8 };

// Of an answer that is on a GPU, the host looks at the rest only if a guess gets this far.
enum { FIRST_ELEMENTS = 1 << 14 };

// In the units of workload_work: where the search for a shape that the reference can run starts.
#define REDUCED_WORK 1e7

static const struct {
  const char *name, *words;
} trivials[] = {
    [TRIVIAL_ZEROS] = {"zeros", "zeros"},
    [TRIVIAL_CONSTANT] = {"constant", "a constant"},
    [TRIVIAL_COPY] = {"copy", "a copy of an input"},
};

// Tries one kind of trivial answer at one shape.
typedef struct {
  Arena arena;
  Oracle *oracle;
  Trivial kind;
  uint64_t most;                 // of the elements that are fetched
  double constants[MAX_TENSORS]; // which the first draw gives
  bool passes, exact;            // so far: within the tolerance, and without needing any
} Guesser;

static Array repeated(Arena *arena, const Array *like, double value) {
  Array array = {DTYPE_FLOAT64,
                 {.rank = 1, .dims = {(int64_t)like->layout.count}},
                 arena_copy(arena, &value, sizeof value)};
  layout_finish(&array.layout, true);
  return array;
}

static double midrange(const Array *array) {
  double low = INFINITY, high = -INFINITY, values[256];
  for (uint64_t first = 0; first < array->layout.count; first += COUNT(values)) {
    size_t count = MIN(array->layout.count - first, COUNT(values));
    array_decode(values, array, first, count);
    for (size_t i = 0; i < count; i++) low = MIN(low, values[i]), high = MAX(high, values[i]);
  }
  return low / 2 + high / 2;
}

static bool fits(const Array *guess, const Expected *expected) {
  return !next_miss(&(Miss){0}, guess, expected);
}

// The input that passes for the tensor, if one does.
static bool guess_copy(Array *out, Guesser *g, const ReferenceOutput *answer, size_t tensor,
                       Error *err) {
  DeviceTensors *stage = &g->oracle->stage;
  if (!device_tensors_set(stage, &answer->draw, err)) return false;
  for (size_t i = 0; i < stage->problem->tensors.count; i++) {
    Array input = stage->tensors[i];
    if (stage->bindings[i].access == ACCESS_OUTPUT ||
        input.layout.count != stage->tensors[tensor].layout.count)
      continue;
    if (!device_tensors_read_input(&input, &g->arena, stage, i, out->layout.count, err))
      return false;
    input.layout.count = out->layout.count;
    if (fits(&input, &answer->tensors[tensor])) *out = input;
  }
  return true;
}

static bool guess(Array *out, Guesser *g, const ReferenceOutput *answer, size_t tensor,
                  Error *err) {
  const Array *want = &answer->tensors[tensor].want;
  if (g->kind == TRIVIAL_CONSTANT && isnan(g->constants[tensor]))
    g->constants[tensor] = midrange(want);
  double value = g->kind == TRIVIAL_CONSTANT ? g->constants[tensor]
                 : g->kind == TRIVIAL_COPY   ? NAN
                                             : 0;
  *out = repeated(&g->arena, want, value);
  return g->kind != TRIVIAL_COPY || guess_copy(out, g, answer, tensor, err);
}

static bool try_guess(Guesser *g, const ReferenceOutput *answer, Error *err) {
  const Problem *problem = g->oracle->problem;
  bool by_checker = g->oracle->checker.problem;
  Array *got = NEW(&g->arena, Array, problem->tensors.count);
  for (size_t i = 0; g->passes && i < problem->tensors.count; i++) {
    if (!tensor_is_judged(&problem->tensors.items[i])) continue;
    const Expected *expected = &answer->tensors[i];
    if (!guess(&got[i], g, answer, i, err)) return false;
    g->exact &= fits(&got[i], &(Expected){expected->want, .tolerance = {0, 0}});
    if (by_checker)
      got[i] = array_convert(&g->arena, &got[i], expected->want.dtype, &expected->want.layout);
    else
      g->passes = fits(&got[i], expected);
  }
  Objection objection = {0};
  if (by_checker && !oracle_run_checker(&objection, g->oracle, answer, got, err)) return false;
  g->passes &= objection.errors == 0;
  return true;
}

static const ReferenceOutput *answer_on_host(Arena *arena, Oracle *oracle, TestCase *test_case,
                                             uint64_t most, Error *err) {
  return oracle_answer(oracle, test_case, err)
             ? resident_fetch(arena, oracle, test_case->answer, most, err)
             : NULL;
}

static bool try_draws(Guesser *g, const Workload *workload, Error *err) {
  Oracle *oracle = g->oracle;
  g->passes = g->exact = true;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) g->constants[i] = NAN;
  for (uint64_t set = 0, draws = DRAWS; g->passes && set < draws; set++) {
    TestCase *test_case = oracle_round(oracle, workload, DISTRIBUTION_NORMAL, set);
    const ReferenceOutput *answer = answer_on_host(&g->arena, oracle, test_case, g->most, err);
    bool ok = answer && try_guess(g, answer, err);
    if (ok && answer_elements(oracle->problem, answer) < SMALL_OUTPUT) draws = DRAWS_IF_SMALL;
    arena_free(&g->arena);
    if (!ok) return false;
  }
  return true;
}

static bool try_shape(Guesser *g, const Workload *workload, Error *err) {
  g->most = FIRST_ELEMENTS;
  if (!try_draws(g, workload, err)) return false;
  g->most = EVERY_ELEMENT;
  return !g->passes || try_draws(g, workload, err);
}

static bool refuse(const Oracle *oracle, Trivial kind, const InputSpec *draw, bool exact,
                   Error *err) {
  Arena arena = {0};
  error_set(err, ERROR_INPUT,
            "%s: a kernel that writes %s would pass at %s: %s. If that is meant, add \"allow\": "
            "[\"%s\"]",
            oracle->problem->json.name, trivials[kind].words,
            input_spec_describe(&arena, oracle->problem, draw),
            exact ? "that is what the reference gives, so check it and the inputs' `fill`"
                  : "the tolerance is too wide for these outputs, so tighten `tolerance` or change "
                    "the inputs' `fill`",
            trivials[kind].name);
  arena_free(&arena);
  return false;
}

// One workload among others may be trivial by nature, as is the transpose of a single row.
static bool vet_trivial(Oracle *oracle, Trivial kind, TestCase *const *test_cases, Error *err) {
  if (oracle->problem->allows[kind] ||
      (kind == TRIVIAL_CONSTANT && oracle->problem->allows[TRIVIAL_ZEROS]))
    return true;
  bool everywhere = true;
  for (size_t i = 0; i < oracle->problem->workloads.count; i++) {
    Guesser guesser = {.oracle = oracle, kind};
    if (!try_shape(&guesser, &test_cases[i]->draw.workload, err)) return false;
    if (guesser.passes && !guesser.exact)
      return refuse(oracle, kind, &test_cases[i]->draw, false, err);
    everywhere &= guesser.passes;
  }
  return !everywhere || refuse(oracle, kind, &test_cases[0]->draw, true, err);
}

// Where the reference cannot run in full, a few elements show whether an `atol` swallows them.
static bool vet_atol(Arena *arena, Oracle *oracle, const TestCase *test_case, Error *err) {
  const Problem *problem = oracle->problem;
  SampledElements spots = {0};
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (tensor_is_judged(&problem->tensors.items[i]) &&
        !(test_case->draw.workload.settings.tolerances[i].atol > 0))
      return true;
  if (!device_tensors_set(&oracle->stage, &test_case->draw, err)) return false;
  for (size_t i = 0; i < problem->tensors.count * PROBED_SPOTS; i++) {
    size_t tensor = i / PROBED_SPOTS;
    const Layout *layout = &oracle->stage.tensors[tensor].layout;
    if (tensor_is_judged(&problem->tensors.items[tensor]) && layout->count)
      PUSH(arena, spots,
           (SampledElement){
               tensor, .index = layout_offset(layout, rng_at(oracle->seed, i) % layout->count)});
  }
  ReferenceOutput answer;
  if (!answer_find(&answer, arena, oracle, &test_case->draw, spots, err)) return false;
  Guesser guesser = {.oracle = oracle, TRIVIAL_ZEROS, .passes = true, .exact = true};
  bool ok = try_guess(&guesser, &answer, err);
  arena_free(&guesser.arena);
  return ok && (!guesser.passes || guesser.exact ||
                refuse(oracle, TRIVIAL_ZEROS, &test_case->draw, false, err));
}

static bool answer_if_affordable(Oracle *oracle, size_t index, void *context, Error *err) {
  TestCase *test_case = ((TestCase **)context)[index];
  bool affordable;
  return oracle_affords(&affordable, oracle, test_case, REFERENCE_FACTOR * BUDGET_WORKLOAD, err) &&
         (!affordable || oracle_answer(oracle, test_case, err));
}

// Answers a workload's round, or puts a smaller one in its place if the reference cannot run it.
static bool answer_workload(TestCase **out, Arena *arena, Oracle *oracle, Error *err) {
  const Problem *problem = oracle->problem;
  Workload workload = (*out)->draw.workload;
  bool affordable;
  if (!oracle_affords(&affordable, oracle, *out, REFERENCE_FACTOR * BUDGET_WORKLOAD, err))
    return false;
  if (!affordable && !problem->allows[TRIVIAL_ZEROS] && !oracle->checker.problem &&
      !vet_atol(arena, oracle, *out, err))
    return false;
  while (!affordable && workload_shrink(&workload, problem, NULL, NULL)) {
    if (workload_work(problem, &workload) > REDUCED_WORK) continue;
    *out = oracle_round(oracle, &workload, DISTRIBUTION_NORMAL, 0);
    if (!oracle_affords(&affordable, oracle, *out, REFERENCE_FACTOR * BUDGET_REDUCED, err))
      return false;
  }
  if (!affordable) *out = oracle->checks.items[0];
  return oracle_answer(oracle, *out, err);
}

static bool input_matters(bool *out, Oracle *oracle, size_t input, TestCase *test_case,
                          Error *err) {
  Arena arena = {0};
  const ReferenceOutput *answer = answer_on_host(&arena, oracle, test_case, EVERY_ELEMENT, err),
                        *other = NULL;
  InputSpec draw = test_case->draw;
  draw.redrawn = input + 1;
  ReferenceOutput found;
  if (answer && answer_find(&found, &arena, oracle, &draw, (SampledElements){0}, err))
    other = resident_fetch(&arena, oracle, &found, EVERY_ELEMENT, err);
  for (size_t i = 0; other && i < oracle->problem->tensors.count; i++)
    *out |= !fits(&other->tensors[i].want, &answer->tensors[i]);
  arena_free(&arena);
  return other;
}

// Whether drawing the input again can change it.
static bool is_random(Arena *arena, const Oracle *oracle, size_t input, const TestCase *test_case) {
  const Tensor *tensor = &oracle->problem->tensors.items[input];
  Scope scope;
  Fill fill;
  Error unused; // the round has been drawn before
  if (tensor->access != ACCESS_INPUT || test_case->draw.workload.settings.fills[input].array ||
      !input_spec_scope(&scope, arena, oracle->problem, &test_case->draw, &unused) ||
      !input_spec_fill(&fill, oracle->problem, &test_case->draw, input, &scope, &unused))
    return false;
  return fill.scale > (!dtype_is_float(fill.dtype) && fill.distribution == FILL_UNIFORM ? 1 : 0);
}

static bool vet_input(Arena *arena, Oracle *oracle, size_t input, TestCase *timed, Error *err) {
  bool matters = !is_random(arena, oracle, input, timed);
  for (size_t i = 0; !matters && i <= oracle->checks.count; i++)
    if (!input_matters(&matters, oracle, input,
                       i < oracle->checks.count ? oracle->checks.items[i] : timed, err))
      return false;
  return matters ||
         FAIL(err, ERROR_INPUT,
              "%s: a kernel that ignores the input `%s` would pass: other values of it give "
              "the same outputs, within the tolerance. If that is meant, add \"allow\": "
              "[\"unused\"]",
              oracle->problem->json.name, oracle->problem->tensors.items[input].name);
}

static bool vet(Arena *arena, Oracle *oracle, Error *err) {
  const Problem *problem = oracle->problem;
  TestCases timed = oracle_workload_rounds(arena, oracle);
  TestCase **test_cases = timed.items;
  if (crew_can_serve(oracle) &&
      thread_pool_run(oracle, timed, answer_if_affordable, test_cases, err) < timed.count)
    return false;
  for (size_t i = 0; i < timed.count; i++)
    if (!answer_workload(&test_cases[i], arena, oracle, err)) return false;
  for (Trivial kind = 0; kind < COUNT(trivials); kind++)
    if (!vet_trivial(oracle, kind, test_cases, err)) return false;
  // An inputs.cu may overwrite what is drawn; and zeros or a constant use no input.
  if (oracle->generator.problem || problem->allows[TRIVIAL_UNUSED] ||
      problem->allows[TRIVIAL_ZEROS] || problem->allows[TRIVIAL_CONSTANT])
    return true;
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (!vet_input(arena, oracle, i, test_cases[0], err)) return false;
  return true;
}

bool vet_problem(Oracle *oracle, Error *err) {
  Arena arena = {0};
  bool ok = vet(&arena, oracle, err);
  arena_free(&arena);
  return ok;
}
