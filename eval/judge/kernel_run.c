// Runs of the kernel, and their comparison with the answers.
#include "eval/judge/kernel_run.h"

#include <string.h>

#include "eval/judge/budgets.h"
#include "eval/judge/compare/explain.h"
#include "eval/judge/resident.h"

// In every float type these are a NaN, a huge number and a huge negative one: `max` and `min`
// swallow the first, and one of the others each.
static const uint8_t poisons[] = {0xFF, 0x7B, 0xFB};

bool kernel_run_is_open(const KernelRun *trial) {
  return trial->finding->verdict == VERDICT_OK;
}

static uint8_t latest_poison(const KernelRun *trial) {
  return poisons[(trial->runs - 1) % COUNT(poisons)];
}

static const char *spell(const KernelRun *trial, const TestCase *test_case) {
  return input_spec_describe(trial->arena, trial->oracle->problem, &test_case->draw);
}

void kernel_run_reject(KernelRun *trial, const TestCase *test_case, const char *reason) {
  finding_set(trial->finding, VERDICT_WRONG, "%s: wrong at %s: %s", trial->program->source.name,
              spell(trial, test_case), reason);
}

bool kernel_run_run(RunResult *out, KernelRun *trial, const TestCase *test_case, RunOptions request,
                    Error *err) {
  Oracle *oracle = trial->oracle;
  bool is_small = test_case->cost <= BUDGET_CHECK_REFERENCE && request.mode == RUN_CHECK &&
                  shape_bytes(oracle->problem, &test_case->draw.workload.shape) <= SMALL_BYTES;
  trial->runs++;
  request.poison = latest_poison(trial);
  request.seed = rng_at(test_case->draw.seed, 0);
  request.backward = is_small && trial->runs % 2 == 0;
  request.warp_instruction_limit =
      is_small && !request.warp_instruction_budget ? LIMIT_CHECK : LIMIT_WORKLOAD;
  request.seconds_limit = is_small ? SECONDS_FOR_CHECK : SECONDS_FOR_WORKLOAD;
  request.warm_cache = oracle->warm_cache;
  if (!device_tensors_run(out, trial->arena, &oracle->stage, trial->program, &test_case->draw,
                          request, err))
    return false;
  if (out->finding.verdict != VERDICT_OK)
    finding_set(trial->finding, out->finding.verdict, "%s\nat %s", out->finding.message,
                spell(trial, test_case));
  return true;
}

static bool dump_round(KernelRun *trial, const TestCase *test_case, const Array *got, Error *err) {
  Oracle *oracle = trial->oracle;
  Arena *arena = trial->arena;
  if (!device_tensors_set(&oracle->stage, &test_case->draw, err)) return false;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    const Tensor *tensor = &oracle->problem->tensors.items[i];
    const Expected *expected = &test_case->answer->tensors[i];
    Array input = expected->before;
    if (tensor->access == ACCESS_INPUT &&
        !device_tensors_read(&input, arena, &oracle->stage, i, err))
      return false;
    const Array *arrays[] = {&input, &got[i], &expected->want};
    const char *suffixes[] = {"", ".got", ".want"};
    for (size_t j = 0; j < COUNT(arrays); j++)
      if (arrays[j]->data)
        PUSH(arena, *trial->dump,
             (Attachment){text_format(arena, "%s%s.npy", tensor->name, suffixes[j]),
                          array_to_npy(arena, arrays[j])});
  }
  return true;
}

// Whether what lies between a strided tensor's elements is as it was.
static bool keeps_gaps(Arena *arena, const Array *got, const Expected *expected, uint8_t poison) {
  if (got->layout.dense || got->layout.count == 0) return true;
  Str bytes = array_bytes(got);
  size_t size = dtype_info(got->dtype)->size;
  char *allowed = NEW(arena, char, bytes.size);
  if (expected->before.data)
    memcpy(allowed, expected->before.data, bytes.size);
  else
    memset(allowed, poison, bytes.size);
  for (uint64_t i = 0; i < got->layout.count; i++) {
    size_t offset = layout_offset(&got->layout, i) * size;
    memcpy(allowed + offset, got->data + offset, size);
  }
  return memcmp(allowed, bytes.data, bytes.size) == 0;
}

static bool compare_by_rule(Arena *arena, KernelRun *trial, const TestCase *test_case,
                            const Array *got, Error *err) {
  const Problem *problem = trial->oracle->problem;
  bool wrong, right = false;
  if (answer_first_wrong(problem, test_case->answer, got) < 0) return true;
  if (!kernel_run_is_surely_wrong(&wrong, arena, trial, test_case, got, err)) return false;
  if (!wrong && !answer_accepts(&right, trial->oracle, test_case->answer, got, err)) return false;
  if (right) return true;
  int tensor = answer_first_wrong(problem, test_case->answer, got);
  kernel_run_reject(trial, test_case,
                    explain_tensor(arena, problem->tensors.items[tensor].name, &got[tensor],
                                   &test_case->answer->tensors[tensor], latest_poison(trial)));
  return true;
}

static bool compare_by_checker(Arena *arena UNUSED, KernelRun *trial, const TestCase *test_case,
                               const Array *got, Error *err) {
  Objection objection;
  if (!oracle_run_checker(&objection, trial->oracle, test_case->answer, got, err)) return false;
  if (objection.errors) kernel_run_reject(trial, test_case, objection.reason);
  return true;
}

static bool compare(Arena *arena, KernelRun *trial, const TestCase *test_case, Error *err) {
  Oracle *oracle = trial->oracle;
  Array *got = NEW(arena, Array, oracle->problem->tensors.count);
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    const Tensor *tensor = &oracle->problem->tensors.items[i];
    if (tensor_is_judged(tensor) && !device_tensors_read(&got[i], arena, &oracle->stage, i, err))
      return false;
    if (!keeps_gaps(arena, &got[i], &test_case->answer->tensors[i], latest_poison(trial)))
      kernel_run_reject(trial, test_case,
                        text_format(arena,
                                    "it writes between the elements of `%s`, which has strides",
                                    tensor->name));
  }
  if (kernel_run_is_open(trial) &&
      !(oracle->checker.problem ? compare_by_checker : compare_by_rule)(arena, trial, test_case,
                                                                        got, err))
    return false;
  return kernel_run_is_open(trial) || !trial->dump || dump_round(trial, test_case, got, err);
}

bool kernel_run_compare(KernelRun *trial, const TestCase *test_case, Error *err) {
  bool right;
  if (!resident_accepts(&right, trial->oracle, test_case->answer, err)) return false;
  if (right) return true;
  Arena arena = {0};
  TestCase on_host = *test_case;
  on_host.answer = resident_fetch(&arena, trial->oracle, test_case->answer, EVERY_ELEMENT, err);
  bool ok = on_host.answer && compare(&arena, trial, &on_host, err);
  arena_free(&arena);
  return ok;
}

// Values are for the GPU to judge, but it may always happen to take the order that a kernel counts
// on. So one that is wrong in the order of this run, and right in that of the next, is judged here.
static bool screen_order(KernelRun *trial, const TestCase *test_case, RunOptions request,
                         Error *err) {
  if (trial->runs % 2 || trial->oracle->checker.problem) return true;
  RunResult run;
  bool agrees;
  if (!answer_agrees(&agrees, trial->oracle, test_case->answer, err)) return false;
  if (agrees) return true;
  if (!kernel_run_run(&run, trial, test_case, request, err) ||
      !answer_agrees(&agrees, trial->oracle, test_case->answer, err))
    return false;
  if (!agrees || !kernel_run_is_open(trial)) return true;
  return kernel_run_run(&run, trial, test_case, request, err) &&
         (!kernel_run_is_open(trial) || run.gave_up || kernel_run_compare(trial, test_case, err));
}

bool kernel_run_try_check(RunResult *out, KernelRun *trial, TestCase *test_case, RunMode mode,
                          uint64_t budget, Error *err) {
  *out = (RunResult){0};
  if (!kernel_run_is_open(trial)) return true;
  RunOptions request = {mode, .warp_instruction_budget = budget};
  if (!oracle_answer(trial->oracle, test_case, err) ||
      !kernel_run_run(out, trial, test_case, request, err))
    return false;
  if (!kernel_run_is_open(trial) || out->gave_up) return true;
  return trial->screening ? screen_order(trial, test_case, request, err)
                          : kernel_run_compare(trial, test_case, err);
}

bool kernel_run_check(RunResult *out, KernelRun *trial, TestCase *test_case, RunMode mode,
                      Error *err) {
  return kernel_run_try_check(out, trial, test_case, mode, 0, err);
}
