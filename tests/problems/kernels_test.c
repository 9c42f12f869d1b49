// Every bundled baseline and seed, judged on the simulator. Each problem is a test of its own.
#include <stdio.h>

#include "eval/pool/local.h"
#include "eval/pool/pool.h"
#include "tests/support/test.h"

// Of a problem's best seed, over the baseline.
#define LEAST_SPEEDUP 0.9

static void close_pool(void *pool) {
  pool_close(pool);
}

static Evaluation judge(Pool *pool, const Problem *problem, Source kernel) {
  pool_submit(pool, &(Job){JOB_JUDGE, problem, kernel, .seed = 1}, false, NULL);
  JobResult result;
  assert_ok(pool_wait(&result, test_arena, pool, &test_error));
  if (result.failed) FAIL_TEST("%s", result.error.message);
  const Evaluation *evaluation = &result.evaluation;
  if (evaluation->verdict != VERDICT_OK)
    FAIL_TEST("%s: %s", verdict_name(evaluation->verdict), evaluation->message);
  print_message("%s: %.1f us modelled, %.2f times the baseline's speed\n", kernel.name,
                evaluation->time_us, evaluation->speedup);
  return *evaluation;
}

// One runner, so that the reference's answers are found once.
static Pool *open_pool(const char *device) {
  Pool *pool = pool_open(&(PoolConfig){device, .runners = 1}, &test_error);
  assert_ok(pool);
  arena_defer(test_arena, close_pool, pool);
  return pool;
}

static void judge_problem(void **name) {
  const Problem *problem = problem_load_bundled(test_arena, *name, &test_error);
  assert_ok(problem);
  judge(open_pool("sim:t4"), problem, problem->baseline); // the oldest chip
  Pool *pool = open_pool("sim");
  judge(pool, problem, problem->baseline);
  double best = 0;
  EACH (seed, problem->seeds) {
    Evaluation evaluation = judge(pool, problem, *seed);
    best = MAX(best, evaluation.speedup);
  }
  assert_true(best >= LEAST_SPEEDUP);
}

__attribute__((constructor)) static void register_problems(void) {
  static Arena arena;
  Texts names = problem_bundled(&arena);
  for (size_t i = 0; i < names.count; i++)
    test_register(names.items[i], judge_problem, (void *)names.items[i]);
}
