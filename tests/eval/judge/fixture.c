#include "tests/eval/judge/fixture.h"

#include <stdlib.h>
#include <unistd.h>

#include "eval/device/sim/sim.h"
#include "eval/lang/cuda/compiler.h"
#include "eval/python/python.h"

// One for all the tests of a program, as a runner has one for all of its jobs.
static Compiler *compiler;
static Arena python_arena;
static Python *python;
static JudgeConfig config;
static Judge *judge;

Job fixture_job;

static void close_judge(void) {
  judge_close(judge);
  config.device->ops->close(config.device);
  close(config.compiler);
  compiler_stop(compiler);
  arena_free(&python_arena);
}

static void open_judge(void) {
  assert_ok(compiler = compiler_start((Texts){0}, false, &test_error));
  assert_ok((config.compiler = compiler_connect(compiler, &test_error)) >= 0);
  assert_ok(config.device = sim_open(NULL, &test_error));
  assert_ok(python = python_open(&python_arena, &(PythonConfig){0}, &test_error));
  config.python = python_socket(python);
  judge = judge_open(&config);
  atexit(close_judge);
}

const char *problem_folder(const char *json, const char *reference) {
  const char *folder = test_folder();
  test_write(folder, "problem.json", test_json(json));
  test_write(folder, "reference.cu", reference);
  return folder;
}

const char *vector_kernel(const char *dtype, const char *statement) {
  Dtype parsed;
  assert_true(dtype_parse(&parsed, str_of(dtype)));
  return text_format(test_arena,
                     "// @launch f<<<cdiv(n, 256), 256>>>(x, y, n)\n"
                     "using T = %s;\n"
                     "__global__ void f(const T *x, T *y, int n) {\n"
                     "  int i = blockIdx.x * 256 + threadIdx.x;\n"
                     "  if (i < n) { %s; }\n"
                     "}\n",
                     dtype_info(parsed)->c_type, statement);
}

const char *vector_problem(const char *dtype, long largest, long timed, const char *formula,
                           const char *fields) {
  const char *json = text_format(test_arena,
                                 "{%s 'axes': {'n': {'max': %ld}}, 'workloads': [{'n': %ld}],"
                                 " 'inputs': {'x': {'dtype': '%s', 'shape': ['n']}},"
                                 " 'outputs': {'y': {'dtype': '%s', 'shape': ['n']}}}",
                                 fields, largest, timed, dtype, dtype);
  return problem_folder(json, vector_kernel(dtype, text_format(test_arena, "y[i] = %s", formula)));
}

bool judge_in(Evaluation *out, Attachments *dump, const char *folder, JobKind kind,
              const char *kernel) {
  if (!judge) open_judge();
  const Problem *problem = problem_load(test_arena, folder, &test_error);
  assert_ok(problem);
  assert_ok(!problem_has_python(problem) || python_start(python, &test_error));
  Job job = {kind,
             problem,
             {"k.cu", kernel},
             .seed = 7,
             .dump = dump != NULL,
             .cores = fixture_job.cores,
             .verify_seconds = fixture_job.verify_seconds,
             .memory_bytes = fixture_job.memory_bytes};
  Attachments unused;
  return judge_job(out, dump ? dump : &unused, test_arena, judge, &job, &test_error);
}

Evaluation expect_verdict(const char *folder, const char *kernel, Verdict verdict) {
  Evaluation evaluation;
  assert_ok(judge_in(&evaluation, NULL, folder, JOB_JUDGE, kernel));
  if (evaluation.verdict != verdict)
    FAIL_TEST("expected %s, got %s: %s", verdict_name(verdict), verdict_name(evaluation.verdict),
              evaluation.message);
  return evaluation;
}
