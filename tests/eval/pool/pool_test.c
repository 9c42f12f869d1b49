#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "eval/pool/local.h"
#include "tests/support/test.h"

#define KERNEL(factor)                                                                             \
  "// @launch f<<<n, 1>>>(x, y)\n"                                                                 \
  "__global__ void f(const float *x, float *y) { y[blockIdx.x] = " factor " * x[blockIdx.x]; }\n"

static const Problem *scaling(const char *reference) {
  const char *folder = test_folder();
  test_write(folder, "problem.json",
             test_json("{'axes': {'n': {'max': 9}}, 'workloads': [{'n': 9}],"
                       " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
                       " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}}}"));
  test_write(folder, "reference.cu", reference);
  return problem_load(test_arena, folder, &test_error);
}

static void close_pool(void *pool) {
  pool_close(pool);
}

static Pool *open_pool(int runners) {
  Pool *pool = pool_open(&(PoolConfig){.device = "sim:a100", .runners = runners}, &test_error);
  assert_ok(pool);
  arena_defer(test_arena, close_pool, pool);
  return pool;
}

static void submit(Pool *pool, const Problem *problem, const char *kernel, bool new_process,
                   void *tag) {
  pool_submit(pool, &(Job){JOB_JUDGE, problem, {"k.cu", kernel}, .seed = 1}, new_process, tag);
}

static JobResult next_result(Pool *pool) {
  JobResult result;
  assert_ok(pool_wait(&result, test_arena, pool, &test_error));
  return result;
}

TEST(a_cancelled_job_gives_no_result_whether_it_runs_or_waits) {
  Pool *pool = open_pool(1);
  const Problem *problem = scaling(KERNEL("2"));
  int tags[3];
  for (size_t i = 0; i < COUNT(tags); i++) submit(pool, problem, KERNEL("2"), false, &tags[i]);
  JobResult result;
  assert_false(pool_collect(&result, test_arena, pool)); // starts the first
  pool_cancel(pool, &tags[0]);
  pool_cancel(pool, &tags[1]);
  assert_int_equal(pool->pending, 1);
  assert_ptr_equal(next_result(pool).tag, &tags[2]);
  assert_int_equal(pool->pending, 0);
}

TEST(jobs_on_several_problems_come_back_with_their_tags) {
  Pool *pool = open_pool(2);
  const Problem *problems[] = {scaling(KERNEL("2")), scaling(KERNEL("3"))};
  Verdict verdicts[6] = {0};
  for (size_t i = 0; i < COUNT(verdicts); i++)
    submit(pool, problems[i % 2], KERNEL("2"), i == 4, &verdicts[i]);
  while (pool->pending) {
    JobResult result = next_result(pool);
    assert_false(result.failed);
    assert_string_equal(result.evaluation.device, "sim:a100");
    *(Verdict *)result.tag = result.evaluation.verdict;
  }
  for (size_t i = 0; i < COUNT(verdicts); i++)
    assert_int_equal(verdicts[i], i % 2 ? VERDICT_WRONG : VERDICT_OK);
}

TEST(a_bad_problem_fails_its_job_and_no_other) {
  Pool *pool = open_pool(1);
  submit(pool, scaling(KERNEL("0")), KERNEL("2"), false, NULL);
  submit(pool, scaling(KERNEL("2")), KERNEL("2"), false, NULL);
  JobResult result = next_result(pool);
  assert_true(result.failed && result.error.kind == ERROR_INPUT);
  assert_false(next_result(pool).failed);
}

TEST(a_runner_that_dies_is_replaced_and_is_no_verdict) {
  Pool *pool = open_pool(1);
  assert_int_equal(kill(((LocalPool *)pool)->slots[0].runner.sandbox.pid, SIGKILL), 0);
  submit(pool, scaling(KERNEL("2")), KERNEL("2"), false, NULL);
  JobResult result = next_result(pool);
  assert_false(result.failed);
  assert_int_equal(result.evaluation.verdict, VERDICT_OK);
}

TEST(a_job_whose_runners_keep_dying_fails_with_the_reason) {
  Pool *pool = open_pool(1);
  submit(pool, scaling(KERNEL("2")), KERNEL("2"), false, NULL);
  JobResult result;
  while (!pool_collect(&result, test_arena, pool))
    if (runner_is_started(&((LocalPool *)pool)->slots[0].runner))
      kill(((LocalPool *)pool)->slots[0].runner.sandbox.pid, SIGKILL);
  assert_true(result.failed && result.error.kind == ERROR_ENVIRONMENT);
  assert_contains(result.error.message, "kernelite-runner failed");
}

TEST(a_runner_that_outgrows_its_memory_is_ended) {
  Pool *pool = open_pool(1);
  ((LocalPool *)pool)->memory = KIB;
  submit(pool, scaling(KERNEL("2")), KERNEL("2"), false, NULL);
  JobResult result;
  do ((LocalPool *)pool)->slots[0].next_look = 0;
  while (!pool_collect(&result, test_arena, pool));
  assert_true(result.failed && result.error.kind == ERROR_ENVIRONMENT);
  assert_contains(result.error.message, "MiB of memory");
}

TEST(closing_leaves_no_process) {
  Pool *pool = pool_open(&(PoolConfig){.device = "sim", .runners = 2}, &test_error);
  assert_ok(pool);
  for (int i = 0; i < 3; i++) submit(pool, scaling(KERNEL("2")), KERNEL("2"), false, NULL);
  JobResult result;
  assert_false(pool_collect(&result, test_arena, pool));
  pool_close(pool);
  assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

TEST(refuses_a_device_that_does_not_exist) {
  const char *devices[][2] = {
      {"gpu", "is no device"}, {"cuda:x", "is no device"}, {"sim:h1000", "h100"}};
  for (size_t i = 0; i < COUNT(devices); i++) {
    assert_fails(pool_open(&(PoolConfig){.device = devices[i][0]}, &test_error), devices[i][1]);
    assert_int_equal(test_error.kind, ERROR_INPUT);
  }
}
