// What the reference gives.
#include <string.h>

#include "eval/judge/budgets.h"
#include "eval/judge/resident.h"
#include "eval/judge/windows.h"

// All ones is a NaN in every float type, so an element that the reference leaves out shows.
enum { REFERENCE_POISON = 0xFF, MAX_DAMPING = 8 };

Array spots_array(Arena *arena, SampledElements spots, size_t tensor, Dtype dtype) {
  size_t size = dtype_info(dtype)->size;
  Buffer data = {.arena = arena};
  for (size_t i = 0; i < spots.count; i++)
    if (spots.items[i].binding == tensor)
      buffer_append(&data, (Str){(char *)&spots.items[i].bits, size});
  Array array = {dtype, {.rank = 1, .dims = {(int64_t)(data.size / size)}}, buffer_text(&data)};
  layout_finish(&array.layout, false);
  return array;
}

// The spots with the values that a tensor of the stage held before the run.
static SampledElements spots_before(Arena *arena, SampledElements spots, size_t tensor,
                                    const Array *before) {
  size_t size = dtype_info(before->dtype)->size;
  spots.items = arena_copy(arena, spots.items, spots.count * sizeof(SampledElement));
  for (SampledElement *spot = spots.items; spot < spots.items + spots.count; spot++)
    if (spot->binding == tensor) memcpy(&spot->bits, before->data + spot->index * size, size);
  return spots;
}

static bool expect_tensor(ReferenceOutput *answer, DeviceTensors *stage, size_t index, bool whole,
                          Error *err) {
  Expected *expected = &answer->tensors[index];
  Array before;
  if (!device_tensors_before(&before, stage, index, err)) return false;
  bool in_place = stage->bindings[index].access == ACCESS_INOUT;
  Arena *arena = answer->arena;
  if (whole) {
    if (!device_tensors_read(&expected->want, arena, stage, index, err)) return false;
    if (in_place) before.data = arena_copy(arena, before.data, array_bytes(&before).size);
  } else {
    expected->want = spots_array(arena, answer->spots, index, before.dtype);
    if (in_place)
      before = spots_array(arena, spots_before(arena, answer->spots, index, &before), index,
                           before.dtype);
  }
  if (in_place) expected->before = before;
  expected->moments = moments_of(expected);
  return true;
}

static bool expect_tensors(ReferenceOutput *answer, Oracle *oracle, bool whole, Error *err) {
  if (whole && !resident_keep(answer, oracle, err)) return false;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    Expected *expected = &answer->tensors[i];
    if (!tensor_is_judged(&oracle->problem->tensors.items[i])) continue;
    if (!answer->resident && !expect_tensor(answer, &oracle->stage, i, whole, err)) return false;
    expected->tolerance = answer->draw.workload.settings.tolerances[i];
    expected->scale = moments_rms(&expected->moments);
  }
  return true;
}

// `request` gives the mode and the limits. With spots or a budget, a timeout is not an error.
static bool run_reference(RunResult *run, Arena *arena, Oracle *oracle, const InputSpec *draw,
                          RunOptions request, Error *err) {
  request.poison = REFERENCE_POISON;
  request.seconds_limit = SECONDS_FOR_PROBLEM;
  // It has been checked for races and garbage on small shapes and unnudged inputs.
  request.trusted =
      draw->nudge || shape_bytes(oracle->problem, &draw->workload.shape) > SMALL_BYTES;
  if (!device_tensors_run(run, arena, &oracle->stage, &oracle->reference, draw, request, err))
    return false;
  run->gave_up |= (request.spots.count || request.warp_instruction_budget) &&
                  run->finding.verdict == VERDICT_TIMEOUT;
  if (run->finding.verdict == VERDICT_OK || run->gave_up) return true;
  oracle_blame(err, oracle, "reference", &run->finding, draw);
  return false;
}

static ReferenceOutput empty_answer(Arena *arena, const Oracle *oracle, const InputSpec *draw) {
  return (ReferenceOutput){arena, *draw,
                           .tensors = NEW(arena, Expected, oracle->problem->tensors.count)};
}

bool answer_find(ReferenceOutput *out, Arena *arena, Oracle *oracle, const InputSpec *draw,
                 SampledElements spots, Error *err) {
  *out = empty_answer(arena, oracle, draw);
  RunOptions request = {spots.count ? RUN_PROBE : RUN_CHECK, .spots = spots,
                        .warp_instruction_limit = spots.count ? LIMIT_CHECK : LIMIT_WORKLOAD};
  RunResult run;
  if ((spots.count && !windows_prepare(oracle, err)) ||
      !run_reference(&run, arena, oracle, draw, request, err))
    return false;
  for (size_t i = 0; !run.gave_up && i < run.spots.count; i++)
    if (run.spots.items[i].known) PUSH(arena, out->spots, run.spots.items[i]);
  return expect_tensors(out, oracle, spots.count == 0, err);
}

uint64_t answer_elements(const Problem *problem, const ReferenceOutput *answer) {
  uint64_t count = 0;
  for (size_t i = 0; i < problem->tensors.count; i++) count += answer->tensors[i].want.layout.count;
  return count;
}

// The floats that still hold the poison.
static uint64_t count_unwritten(const Array *array) {
  static const uint64_t poison = REFERENCE_POISON * (UINT64_MAX / 0xFF);
  size_t size = dtype_info(array->dtype)->size;
  uint64_t count = 0;
  for (uint64_t i = 0; dtype_is_float(array->dtype) && array->data && i < array->layout.count; i++)
    count += memcmp(array->data + layout_offset(&array->layout, i) * size, &poison, size) == 0;
  return count;
}

// Returns the name of a tensor that holds a NaN, or NULL.
static const char *count_not_finite(uint64_t *out, const Problem *problem,
                                    const ReferenceOutput *answer) {
  const char *with_nan = NULL;
  *out = 0;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    Moments moments = answer->tensors[i].moments;
    *out += moments.infinities + moments.nans;
    // A check.cu lets part of an output stay unwritten, which no damping would mend.
    if (moments.nans && problem->check.text) *out -= count_unwritten(&answer->tensors[i].want);
    if (moments.nans) with_nan = problem->tensors.items[i].name;
  }
  return with_nan;
}

// The least damping that leaves the fewest values that are not finite: some may be meant.
static bool choose_damping(Oracle *oracle, TestCase *test_case, uint64_t fewest, Error *err) {
  InputSpec draw = test_case->draw;
  for (draw.damping = 1; fewest && draw.damping <= MAX_DAMPING; draw.damping++) {
    Arena arena = {0};
    ReferenceOutput answer;
    uint64_t count = fewest;
    bool ok = answer_find(&answer, &arena, oracle, &draw, (SampledElements){0}, err);
    if (ok) count_not_finite(&count, oracle->problem, &answer);
    arena_free(&arena);
    if (!ok) return false;
    if (count < fewest) fewest = count, test_case->draw.damping = draw.damping;
  }
  return true;
}

// Makes the answer the round's, or else one to a damped draw.
static bool adopt(Oracle *oracle, TestCase *test_case, ReferenceOutput *answer, Error *err) {
  const Problem *problem = oracle->problem;
  uint64_t count;
  const char *with_nan = count_not_finite(&count, problem, answer);
  if (count && has_default_fills(problem, &test_case->draw.workload.settings)) {
    if (!choose_damping(oracle, test_case, count, err)) return false;
    if (test_case->draw.damping != answer->draw.damping) {
      resident_drop(answer);
      if (!answer_find(answer, test_case->arena, oracle, &test_case->draw, (SampledElements){0},
                       err))
        return false;
    }
    with_nan = count_not_finite(&count, problem, answer);
  }
  if (with_nan && !oracle->checker.problem)
    return FAIL(err, ERROR_INPUT,
                "%s leaves a NaN in `%s` at %s, and a NaN matches nothing: write every element, or "
                "give the inputs a `fill` within the function's domain",
                problem->reference.name, with_nan,
                input_spec_describe(test_case->arena, problem, &test_case->draw));
  answer->cost = test_case->cost;
  test_case->answer = answer;
  if (answer->resident) resident_evict(oracle, test_case);
  return true;
}

bool oracle_answer(Oracle *oracle, TestCase *test_case, Error *err) {
  if (test_case->answer) return true;
  ReferenceOutput *answer = NEW(test_case->arena, ReferenceOutput, 1);
  return answer_find(answer, test_case->arena, oracle, &test_case->draw, (SampledElements){0},
                     err) &&
         adopt(oracle, test_case, answer, err);
}

bool oracle_try_answer(Oracle *oracle, TestCase *test_case, uint64_t budget, Error *err) {
  RunResult run;
  RunOptions request = {RUN_CHECK, .warp_instruction_budget = budget,
                        .warp_instruction_limit = 2 * budget};
  if (!run_reference(&run, test_case->arena, oracle, &test_case->draw, request, err)) return false;
  if (run.gave_up) return true;
  test_case->cost = MAX(run.counters.warp_instructions, 1);
  ReferenceOutput *answer = NEW(test_case->arena, ReferenceOutput, 1);
  *answer = empty_answer(test_case->arena, oracle, &test_case->draw);
  return expect_tensors(answer, oracle, true, err) && adopt(oracle, test_case, answer, err);
}
