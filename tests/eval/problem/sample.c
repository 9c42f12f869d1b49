#include "tests/eval/problem/sample.h"

const Problem *load_json(const char *folder, const char *json) {
  test_write(folder, "problem.json", test_json(json));
  test_write(folder, "reference.cu", "// @launch f<<<1, 1>>>()\n");
  return problem_load(test_arena, folder, &test_error);
}

const Problem *sample_problem(void) {
  const Problem *problem = load_json(
      test_folder(), "{'axes': {'rows': {'max': 4096}, 'cols': {'max': 100000}, 'width': 8},"
                     " 'scalars': {'eps': 0.5},"
                     " 'inputs': {'x': {'dtype': 'float32', 'shape': ['rows', 'cols']}},"
                     " 'outputs': {'y': {'dtype': 'float32', 'shape': ['rows', 'cols']}},"
                     " 'workloads': [{'rows': 64, 'cols': 100}, {'rows': 32, 'cols': 10000}]}");
  assert_ok(problem);
  return problem;
}
