// An evaluation is the same on any number of cores.
#include "base/json.h"
#include "tests/eval/judge/fixture.h"

static const char PROBLEM[] =
    "{'axes': {'n': {'max': 1000000}}, 'workloads': [{'n': 3000}, {'n': 700000}],"
    " 'checks': [{'n': 777}, {'n': 777}],"
    " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
    " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}}}";

static const struct {
  const char *statement;
  Verdict verdict;
} kernels[] = {
    {"static T seen[1000000]; seen[i] += x[i]; y[i] = 2 * seen[i]", VERDICT_OK},
    {"y[i] = i < 5 ? 2 * x[i] : x[i]", VERDICT_WRONG},
    {"y[i] = n > 500000 && x[i] > 50 ? 0 : 2 * x[i]", VERDICT_WRONG},
    {"y[i] = 2 * x[i + (n > 99 ? 1ll << 36 : 0)]", VERDICT_FAULT},
};

// In a new folder, so that no answer is known yet.
static const char *judge_all(int cores) {
  const char *folder = problem_folder(PROBLEM, vector_kernel("float32", "y[i] = 2 * x[i]"));
  cJSON *results = json_new_object(test_arena);
  fixture_job.cores = cores;
  for (size_t i = 0; i < COUNT(kernels); i++) {
    Evaluation evaluation =
        expect_verdict(folder, vector_kernel("float32", kernels[i].statement), kernels[i].verdict);
    evaluation_to_json(cJSON_AddObjectToObject(results, kernels[i].statement), &evaluation);
  }
  return json_print(test_arena, results);
}

TEST(verdicts_messages_counters_and_times_are_the_same) {
  const char *alone = judge_all(1);
  assert_string_equal(judge_all(5), alone);
}
