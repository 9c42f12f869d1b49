#include "search/operators/tune_session.h"

#include <string.h>

#include "tests/search/world.h"

static TuneResult tune(World *world, const char *claims, int trials, uint64_t seed) {
  TuneResult result;
  assert_ok(tune_kernel(&result, test_arena, &(TuneConfig){.trials = trials, .seed = seed},
                        world_problem(world), (Source){"k.cu", kernel_with(claims)},
                        &world->fake.services, &test_error));
  return result;
}

TEST(a_small_space_is_tried_whole_and_only_the_winner_judged) {
  World *world = world_new();
  TuneResult result =
      tune(world, "\n// @tune A = 2, 4, 16\n// @tune B = 1, 2, 3\n// @require A * B != 2", 8, 0);
  assert_true(result.exhaustive && result.improved);
  assert_int_equal(result.trials.count, 8);
  assert_int_equal(world_count_jobs(world, JOB_JUDGE, ""), 2);
  assert_string_equal(result.chosen.items[0], "A=4 B=3");
  assert_string_equal(result.chosen.items[1], "A=16 B=3");
  assert_near(result.best.speedup, 1, 1e-9);
}

static const char large_space[] = "\n// @tune A = 1024, 512, 256, 128, 64, 32, 16, 8, 4, 2, 1"
                                  "\n// @tune B = 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1"
                                  "\n// @tune C = 1, 2, 3";

TEST(a_large_space_is_climbed_within_the_trials) {
  double mean = 0;
  for (uint64_t seed = 0; seed < 8; seed++) {
    World *world = world_new();
    TuneResult result = tune(world, large_space, 40, seed);
    assert_false(result.exhaustive);
    assert_int_equal(world_count_jobs(world, JOB_ESTIMATE, ""), 40);
    mean += result.best.speedup / 8;
  }
  assert_true(mean > 0.95); // the defaults give 0.19, and 40 random draws 0.89
}

TEST(the_order_of_results_changes_nothing) {
  World *ordered = world_new(), *shuffled = world_new();
  shuffled->fake.shuffle = &(Rng){5};
  TuneResult first = tune(ordered, large_space, 20, 1), second = tune(shuffled, large_space, 20, 1);
  assert_string_equal(first.source, second.source);
  for (size_t i = 0; i < 20; i++)
    assert_string_equal(first.trials.items[i].values, second.trials.items[i].values);
}

static FakeJudge *even_judge;

// The best combinations land on a GPU that takes ten times as long over everything.
static void uneven_judge(JobResult *out, Arena *arena, void *world, const Job *job,
                         bool new_process) {
  even_judge(out, arena, world, job, new_process);
  Evaluation *evaluation = &out->evaluation;
  double slowness = strstr(job->kernel.text, "A = 2,") ? 1 : 10;
  for (size_t i = 0; i < evaluation->workloads.count; i++) {
    evaluation->workloads.items[i].time_us *= slowness;
    evaluation->workloads.items[i].baseline_us *= slowness;
  }
  evaluation->measured = true;
  evaluation_summarize(evaluation);
}

TEST(a_slower_gpu_does_not_count_against_a_combination) {
  World *world = world_new();
  even_judge = world->fake.judge;
  world->fake.judge = uneven_judge;
  const char *claims = "\n// @tune A = 2, 4, 16";
  TuneResult uneven = tune(world, claims, 8, 0), even = tune(world_new(), claims, 8, 0);
  assert_true(uneven.improved && uneven.best.time_us > uneven.original.time_us);
  assert_string_equal(uneven.source, even.source);
  assert_near(uneven.gain, even.gain, 1e-9);
}

TEST(a_fast_but_wrong_combination_loses) {
  TuneResult result = tune(world_new(), "bad=8\n// @tune A = 2, 4, 8, 16", 32, 0);
  assert_int_equal(result.trials.items[2].verdict, VERDICT_WRONG);
  assert_int_equal(result.best.verdict, VERDICT_OK);
  assert_contains(result.source, "@use A = 16");
}

TEST(wrong_defaults_can_be_tuned_away) {
  TuneResult result = tune(world_new(), "bad=8\n// @tune A = 8, 2", 32, 0);
  assert_int_equal(result.original.verdict, VERDICT_WRONG);
  assert_int_equal(result.best.verdict, VERDICT_OK);
  assert_contains(result.source, "A = 2, 8");
}

TEST(a_kernel_that_cannot_gain_comes_back_as_it_was) {
  const char *kernels[] = {"no tunables", "\n// @tune A = 4, 2",
                           "verdict=wrong\n// @tune A = 2, 4, 16",
                           "\n// @tune A = 4, 2\n// @require A > 9"};
  for (size_t i = 0; i < COUNT(kernels); i++) {
    TuneResult result = tune(world_new(), kernels[i], 32, 0);
    assert_false(result.improved);
    assert_string_equal(result.source, kernel_with(kernels[i]));
  }
}

TEST(tuning_twice_changes_nothing) {
  World *world = world_new();
  TuneResult first = tune(world, "\n// @tune A = 2, 4, 16", 32, 0), second;
  assert_ok(tune_kernel(&second, test_arena, &(TuneConfig){.trials = 32}, world_problem(world),
                        (Source){"k.cu", first.source}, &world->fake.services, &test_error));
  assert_false(second.improved);
  assert_string_equal(second.chosen.items[1], "A=16");
}

TEST(an_interrupted_tuning_takes_back_its_jobs) {
  World *world = world_new();
  world->fake.interrupts = 3;
  TuneResult result;
  assert_fails(tune_kernel(&result, test_arena, &(TuneConfig){.trials = 32}, world_problem(world),
                           (Source){"k.cu", kernel_with(large_space)}, &world->fake.services,
                           &test_error),
               "interrupted");
  assert_null(world->fake.work);
}
