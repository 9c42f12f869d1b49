// Checks of single elements, for which the simulator runs only the reference's blocks that it
// needs.
#include <math.h>
#include <string.h>

#include "eval/judge/budgets.h"
#include "eval/judge/compare/explain.h"
#include "eval/judge/kernel_run.h"

enum { SUSPECTS = 4 };

static const SampledElement *find_spot(SampledElements spots, const SampledElement *place) {
  for (const SampledElement *spot = spots.items; spot && spot < spots.items + spots.count; spot++)
    if (spot->binding == place->binding && spot->index == place->index) return spot;
  return NULL;
}

// The reference's value at a spot is of no use if a default fill overflowed it.
static SampledElements finite_spots(Arena *arena, const Problem *problem, SampledElements spots) {
  SampledElements finite = {0};
  for (size_t i = 0; i < spots.count; i++) {
    double value;
    dtype_decode(&value, problem->tensors.items[spots.items[i].binding].dtype, &spots.items[i].bits,
                 1);
    if (isfinite(value)) PUSH(arena, finite, spots.items[i]);
  }
  return finite;
}

// A spot takes its block, and so its share of the work and that of its neighbours in the block.
static uint64_t probe_cost(const Oracle *oracle, const TestCase *test_case, size_t spots) {
  enum { BLOCK_ELEMENTS = 256 };
  double elements = 1;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++)
    if (tensor_is_judged(&oracle->problem->tensors.items[i]))
      elements += (double)oracle->stage.tensors[i].layout.count;
  return (uint64_t)fmin(
      (double)test_case->cost * fmin((double)spots * BLOCK_ELEMENTS / elements, 1), LIMIT_CHECK);
}

static bool probe(ReferenceOutput *out, Arena *arena, Oracle *oracle, const TestCase *test_case,
                  SampledElements spots, Error *err) {
  if (!answer_find(out, arena, oracle, &test_case->draw, spots, err)) return false;
  SampledElements finite = finite_spots(arena, oracle->problem, out->spots);
  if (finite.count == 0)
    out->spots = finite;
  else if (finite.count < out->spots.count &&
           !answer_find(out, arena, oracle, &test_case->draw, finite, err))
    return false;
  out->cost = probe_cost(oracle, test_case, out->spots.count);
  for (size_t i = 0; test_case->answer && i < oracle->problem->tensors.count; i++)
    out->tensors[i].scale = test_case->answer->tensors[i].scale;
  return true;
}

// Compares the kernel's values at some spots with the reference's there. `*reason` stays NULL
// unless one is wrong.
static bool compare_spots(size_t *checked, const char **reason, Arena *arena, KernelRun *trial,
                          const TestCase *test_case, SampledElements spots, Error *err) {
  Oracle *oracle = trial->oracle;
  const Problem *problem = oracle->problem;
  ReferenceOutput answer;
  if (!probe(&answer, arena, oracle, test_case, spots, err)) return false;
  SampledElements theirs = {0};
  for (size_t i = 0; i < answer.spots.count; i++)
    PUSH(arena, theirs, *find_spot(spots, &answer.spots.items[i]));
  *checked = theirs.count;
  if (theirs.count == 0) return true;
  Array *got = NEW(arena, Array, problem->tensors.count);
  for (size_t i = 0; i < problem->tensors.count; i++)
    got[i] = spots_array(arena, theirs, i, problem->tensors.items[i].dtype);
  bool right;
  if (!answer_accepts(&right, oracle, &answer, got, err)) return false;
  if (right) return true;
  size_t tensor = (size_t)answer_first_wrong(problem, &answer, got);
  Miss miss = {0};
  next_miss(&miss, &got[tensor], &answer.tensors[tensor]);
  const SampledElement *spot = theirs.items;
  for (uint64_t skip = miss.index; spot->binding != tensor || skip--;) spot++;
  Layout layout = oracle->stage.tensors[tensor].layout;
  if (!layout.dense) layout = (Layout){.rank = 1, .dims = {(int64_t)layout.span}};
  *reason =
      explain_miss(trial->arena, problem->tensors.items[tensor].name, &layout, spot->index, &miss);
  return true;
}

static bool agrees(const ReferenceOutput *whole, const SampledElement *spot) {
  Expected expected = whole->tensors[spot->binding];
  size_t offset = spot->index * dtype_info(expected.want.dtype)->size;
  expected.want.layout = expected.before.layout = (Layout){.count = 1, .span = 1, .dense = true};
  expected.want.data += offset;
  if (expected.before.data) expected.before.data += offset;
  expected.spread = NULL;
  Array got = {expected.want.dtype, expected.want.layout, (const char *)&spot->bits};
  return !next_miss(&(Miss){0}, &got, &expected);
}

bool kernel_run_check_spots(size_t *checked, KernelRun *trial, TestCase *test_case,
                            SampledElements spots, Error *err) {
  *checked = 0;
  if (!kernel_run_is_open(trial) || trial->screening || trial->oracle->checker.problem) return true;
  Arena arena = {0};
  SampledElements doubtful = {0};
  size_t agreed = 0;
  for (size_t i = 0; i < spots.count; i++) {
    if (!spots.items[i].known) continue;
    if (test_case->answer && agrees(test_case->answer, &spots.items[i]))
      agreed++;
    else
      PUSH(&arena, doubtful, spots.items[i]);
  }
  const char *reason = NULL;
  bool ok = doubtful.count == 0 ||
            compare_spots(checked, &reason, &arena, trial, test_case, doubtful, err);
  *checked += agreed;
  if (reason) kernel_run_reject(trial, test_case, reason);
  arena_free(&arena);
  return ok;
}

bool kernel_run_is_surely_wrong(bool *out, Arena *arena, KernelRun *trial,
                                const TestCase *test_case, const Array *got, Error *err) {
  int tensor = answer_first_wrong(trial->oracle->problem, test_case->answer, got);
  *out = false;
  if (tensor < 0 || !oracle_is_simulated(trial->oracle) || test_case->cost < BUDGET_CHECK / 4 ||
      probe_cost(trial->oracle, test_case, SUSPECTS) > test_case->cost / 2)
    return true;
  const Array *array = &got[tensor];
  size_t size = dtype_info(array->dtype)->size, checked;
  SampledElements spots = {0};
  for (Miss miss = {0};
       spots.count < SUSPECTS && next_miss(&miss, array, &test_case->answer->tensors[tensor]);
       miss.index++) {
    SampledElement spot = {(size_t)tensor, layout_offset(&array->layout, miss.index),
                           .known = true};
    memcpy(&spot.bits, array->data + spot.index * size, size);
    PUSH(arena, spots, spot);
  }
  const char *reason = NULL;
  if (!compare_spots(&checked, &reason, arena, trial, test_case, spots, err)) return false;
  *out = reason != NULL;
  return true;
}
