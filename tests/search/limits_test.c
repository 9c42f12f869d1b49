// What stops a run, and what happens when a model or the judge fails.
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "search/loop/dry_run.h"
#include "tests/search/world.h"

// A reply costs 1.1 cents, and could cost over 4.
static World *priced_world(void) {
  World *world = world_new();
  world->model.priced = true;
  world->model.price = (Price){.input = 1, .output = 10, .cache_read = 1, .cache_write = 1};
  return world;
}

TEST(the_cost_limit_holds_with_requests_in_flight) {
  World *world = priced_world();
  world->config.max_cost = 0.2, world->config.jobs = 8;
  const History *history = world_run(world);
  assert_int_equal(history->stop, STOP_COST);
  assert_in_range(world->fake.most_asks, 2, 4);
  assert_true(history->spent.dollars <= 0.2 && history->spent.dollars > 0.17);
  assert_false(history->dollars_unknown);
}

TEST(a_cost_limit_needs_a_price) {
  World *world = world_new();
  world->config.max_cost = 1;
  assert_fails(world_try(world), "price");
}

TEST(runs_share_a_budget) {
  Budget shared = {.max_replies = 7, .max_dollars = INFINITY};
  World *first = priced_world(), *second = priced_world();
  first->config.shared = second->config.shared = &shared;
  first->config.budget = second->config.budget = 5;
  assert_int_equal(world_run(first)->spent.replies, 5);
  assert_int_equal(world_run(second)->spent.replies, 2);
  assert_int_equal(shared.held_replies, 0);
  assert_near(shared.dollars, 7 * 0.011, 1e-9);
}

TEST(a_target_stops_the_run) {
  World *world = world_new();
  world_script(world, "speedup=2");
  world_script(world, "speedup=10");
  world_script(world, "speedup=95");
  world->config.target_speedup = 9;
  assert_int_equal(world_run(world)->stop, STOP_SPEEDUP);
  assert_int_equal(world->prompts.count, 2);
  world->config.target_speedup = 0, world->config.target_sol = 0.9;
  assert_int_equal(world_run(world)->stop, STOP_SOL);
  assert_int_equal(world->prompts.count, 3);
}

TEST(the_time_limit_stops_the_run) {
  World *world = world_new();
  world->config.max_time = 0;
  assert_int_equal(world_run(world)->stop, STOP_TIME);
  assert_int_equal(world->prompts.count, 0);
}

TEST(a_failing_model_stops_the_run_once_paid_replies_are_judged) {
  World *world = world_new();
  world->fail_after = 3, world->config.jobs = 4;
  assert_fails(world_try(world), "the server says no");
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
  const History *history = run_history(world->run);
  assert_int_equal(history->judged_replies, 3);
  assert_int_equal(history->stop, STOP_NONE);
  assert_null(world->fake.work);
}

TEST(the_first_request_does_not_wait_for_tuning) {
  World *world = world_new();
  world_add_seed(world, "a.cu", kernel_with("speedup=4\n// @tune A = 2, 4, 16"));
  world->too_long = 1;
  assert_fails(world_try(world), "the server says no");
  assert_int_equal(world_count_jobs(world, JOB_ESTIMATE, ""), 0);
}

static size_t size_of_prompt(const World *world, size_t index) {
  return strlen(world->systems.items[index]) + strlen(world->prompts.items[index]);
}

TEST(a_prompt_that_is_too_long_is_trimmed_step_by_step) {
  const char *parent = text_format(test_arena, "speedup=2 the parent %01000d", 0);
  const char *lost[] = {"Nothing is lost", "Techniques", "Philosophy", "the parent"};
  size_t limit = 0;
  for (size_t step = 0; step < COUNT(lost); step++) {
    World *world = world_new();
    world_add_seed(world, "a.cu", kernel_with(parent));
    world->config.budget = 1, world->too_long = limit;
    assert_int_equal(world_run(world)->spent.replies, 1);
    assert_lacks(world->prompts.items[0], lost[step]);
    if (step + 1 < COUNT(lost)) assert_contains(world->prompts.items[0], lost[step + 1]);
    limit = size_of_prompt(world, 0) - 1;
  }
}

TEST(a_failure_of_the_judge_is_no_verdict) {
  World *world = world_new();
  world_script(world, "speedup=9 breaks");
  world_script(world, "speedup=2");
  world->config.budget = 2;
  const History *history = world_run(world);
  assert_false(history_find(history, 2)->judged);
  assert_int_equal(history->judged_replies, 1);
  assert_contains(buffer_text(&world->notices), "candidate 2 has no verdict");
  assert_contains(world_best(world), "speedup=2");
}

TEST(a_judge_that_keeps_failing_stops_the_run) {
  World *world = world_new();
  for (int i = 0; i < 9; i++) world_script(world, "breaks");
  assert_fails(world_try(world), "the runner died");
  assert_int_equal(world->prompts.count, 2);
}

TEST(finding_nothing_because_the_judge_failed_is_a_failure) {
  World *world = world_new();
  test_write(world->problem_folder, "baseline.cu", kernel_with("breaks"));
  world->config.model_count = 0;
  assert_fails(world_try(world), "the runner died");
}

TEST(a_dry_run_shows_the_first_prompt_and_leaves_nothing) {
  World *world = priced_world();
  world_add_seed(world, "a.cu", kernel_with("speedup=4"));
  world->config.budget = 10;
  DryRun dry;
  assert_ok(dry_run(&dry, test_arena, &world->config, world_problem(world), &world->fake.services,
                    &test_error));
  assert_false(folder_exists(world->config.folder));
  assert_int_equal(world->prompts.count, 0);
  assert_near(dry.dollars, 10 * ((double)dry.prompt_tokens + 10.0 * (double)dry.reply_tokens) / 1e6,
              1e-9);
  assert_true(dry.most_dollars > dry.dollars);
  world_run(world);
  assert_string_equal(dry.system, world->systems.items[0]);
  assert_string_equal(dry.prompt, world->prompts.items[0]);
}

TEST(an_unknown_mechanism_is_refused) {
  SearchConfig config = config_defaults();
  assert_fails(config_switch_off(&config, "plans, isles", &test_error), "`isles` is no mechanism");
  assert_false(config_uses(&config, MECHANISM_PLANS));
}
