#include "eval/evaluation.h"

#include <math.h>

#include "tests/support/test.h"

static Evaluation example(void) {
  static const DeviceInfo device = {.id = "sim:h100"};
  Evaluation evaluation = evaluation_begin("fast.cu", &device);
  WorkloadResult small = {.weight = 1, .time_us = 2, .baseline_us = 16, .sol_us = 1};
  WorkloadResult large = {.weight = 2, .time_us = 16, .baseline_us = 16, .sol_us = 1};
  PUSH(test_arena, small.axes, (NamedValue){"rows", 7});
  small.simulated = true, small.bottleneck = "dram", small.counters.barriers = 5;
  PUSH(test_arena, evaluation.workloads, small);
  PUSH(test_arena, evaluation.workloads, large);
  PUSH(test_arena, evaluation.warnings, "reads a clock");
  evaluation_summarize(&evaluation);
  return evaluation;
}

static cJSON *to_json(const Evaluation *evaluation) {
  cJSON *object = json_new_object(test_arena);
  evaluation_to_json(object, evaluation);
  return object;
}

TEST(figures_are_weighted_geometric_means) {
  Evaluation evaluation = example();
  assert_near(evaluation.time_us, 8, 1e-12);
  assert_near(evaluation.speedup, 2, 1e-12);
  assert_near(evaluation.sol_score, 15.0 / 22, 1e-12);
}

static Evaluation against_pytorch(double eager_us, double compiled_us) {
  Evaluation evaluation = example(), copy;
  for (size_t i = 0; i < evaluation.workloads.count; i++) {
    WorkloadResult *workload = &evaluation.workloads.items[i];
    workload->baseline_us = 0;
    workload->eager_us = eager_us, workload->compiled_us = compiled_us;
  }
  evaluation_summarize(&evaluation);
  assert_ok(evaluation_from_json(&copy, test_arena, to_json(&evaluation), &test_error));
  return copy;
}

TEST(a_speedup_is_against_the_faster_way_to_run_pytorch) {
  const struct {
    double eager_us, compiled_us, speedup;
    Baseline baseline;
  } cases[] = {{32, 24, 3, BASELINE_COMPILED},
               {16, 24, 2, BASELINE_EAGER},
               {32, 0, 4, BASELINE_EAGER_ALONE}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    Evaluation evaluation = against_pytorch(cases[i].eager_us, cases[i].compiled_us);
    assert_int_equal(evaluation.baseline, cases[i].baseline);
    assert_near(evaluation.speedup, cases[i].speedup, 1e-12);
    assert_near(evaluation.eager_us, cases[i].eager_us, 1e-12);
  }
}

TEST(with_no_baseline_there_is_only_the_share_of_the_speed_of_light) {
  Evaluation evaluation = against_pytorch(0, 0);
  const cJSON *json = to_json(&evaluation);
  assert_string_equal(json_string(json, "baseline", ""), "none");
  assert_true(isnan(evaluation.speedup) && isnan(evaluation.sol_score));
  assert_near(json_number(json, "sol_share", 0), 0.125, 1e-12);
}

TEST(survives_a_round_trip) {
  Evaluation evaluation = example(), copy;
  assert_ok(evaluation_from_json(&copy, test_arena, to_json(&evaluation), &test_error));
  assert_string_equal(json_print(test_arena, to_json(&copy)),
                      json_print(test_arena, to_json(&evaluation)));
}

TEST(refuses_a_time_of_zero) {
  Evaluation evaluation = example(), copy;
  evaluation.workloads.items[1].time_us = 0;
  assert_fails(evaluation_from_json(&copy, test_arena, to_json(&evaluation), &test_error),
               "impossible times");
}

TEST(only_an_unverified_kernel_has_an_estimate_and_it_has_no_time) {
  Evaluation timed = example(), unverified = evaluation_begin("k.cu", &(DeviceInfo){.id = "sim"}),
             copy;
  unverified.verdict = VERDICT_UNVERIFIED;
  unverified.estimated_us = timed.estimated_us = 5;
  assert_ok(evaluation_from_json(&copy, test_arena, to_json(&unverified), &test_error));
  assert_near(copy.estimated_us, 5, 0);
  assert_fails(evaluation_from_json(&copy, test_arena, to_json(&timed), &test_error),
               "impossible times");
  timed.verdict = VERDICT_UNVERIFIED;
  assert_fails(evaluation_from_json(&copy, test_arena, to_json(&timed), &test_error),
               "impossible times");
}
