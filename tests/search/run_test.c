// A run from its seeds to its stop.
#include <string.h>

#include "base/file.h"
#include "tests/search/world.h"

static void script_every_verdict(World *world) {
  world_script(world, "speedup=2 cell=100");
  world_script(world, "verdict=wrong name=alpha");
  world_script(world, "verdict=compile_error name=beta");
  PUSH(test_arena, world->script, "I would rather not.");
  world_script(world, "verdict=timeout name=gamma");
  world_script(world, "speedup=5 cell=212");
  world_script(world, "speedup=3 cell=110");
}

TEST(each_reply_gets_its_verdict_and_the_best_wins) {
  World *world = world_new();
  script_every_verdict(world);
  world->config.budget = 7;
  const History *history = world_run(world);
  assert_int_equal(history->stop, STOP_BUDGET);
  assert_int_equal(world->prompts.count, 7);
  assert_int_equal(history->judged_replies, 7);
  const int64_t verdicts[VERDICT_COUNT] = {[VERDICT_OK] = 3,
                                           [VERDICT_WRONG] = 1,
                                           [VERDICT_COMPILE_ERROR] = 1,
                                           [VERDICT_MALFORMED] = 1,
                                           [VERDICT_TIMEOUT] = 1};
  assert_memory_equal(history->verdicts, verdicts, sizeof verdicts);
  assert_int_equal(archive_size(&history->population.archive), 4);
  assert_string_equal(world_best(world), kernel_with("speedup=5 cell=212"));
  assert_true(history->population.best->by_model);
  assert_int_equal(world->announced, 8);
}

TEST(a_failure_reaches_the_next_prompt_whatever_the_seed) {
  for (uint64_t seed = 0; seed < 8; seed++) {
    World *world = world_new();
    script_every_verdict(world);
    world->config.budget = 7, world->config.seed = seed;
    world_run(world);
    assert_contains(world->prompts.items[2], "why alpha");
    assert_contains(world->prompts.items[3], "why beta");
    assert_contains(world->prompts.items[4], "holds no kernel");
    assert_contains(world->prompts.items[5], "why gamma");
  }
}

TEST(with_many_jobs_every_early_failure_is_still_shown) {
  World *world = world_new();
  for (int i = 0; i < 24; i++)
    world_script(world, text_format(test_arena, "verdict=wrong name=[%d]", i));
  world->config.budget = 48, world->config.jobs = 8, world->fake.shuffle = &(Rng){1};
  world_run(world);
  assert_int_equal(world->fake.most_asks, 8);
  Buffer all = {.arena = test_arena};
  for (size_t i = 0; i < world->prompts.count; i++) buffer_puts(&all, world->prompts.items[i]);
  for (int i = 0; i < 24; i++) assert_contains(all.data, text_format(test_arena, "why [%d]", i));
}

TEST(with_many_jobs_a_request_does_not_wait_for_a_verdict) {
  for (int jobs = 4; jobs <= 8; jobs += 4) {
    World *world = world_new();
    world->config.budget = 32, world->config.jobs = jobs;
    for (int i = 0; i < world->config.budget; i++)
      world_script(world, text_format(test_arena, "verdict=wrong name=[%d]", i));
    world_run(world);
    assert_int_equal(world->fake.most_asks, jobs);
    assert_int_equal(strstr(world->prompts.items[jobs], "why [0]") == NULL, jobs > 4);
  }
}

TEST(an_edit_applies_to_the_parent_whatever_was_asked) {
  World *world = world_new();
  PUSH(test_arena, world->script,
       "<<<<<<< SEARCH\n//   the reference\n=======\n// speedup=4\n>>>>>>> REPLACE\n");
  world->config.budget = 1;
  assert_ok(config_switch_off(&world->config, "edit", &test_error));
  assert_near(world_run(world)->population.best->outcome.speedup, 4, 1e-9);
}

TEST(repairs_are_bounded) {
  World *world = world_new();
  for (int i = 0; i < 12; i++) world_script(world, text_format(test_arena, "verdict=wrong %d", i));
  world->config.budget = 12;
  const History *history = world_run(world);
  int deepest = 0;
  for (size_t i = 0; i < history->candidates.count; i++)
    deepest = MAX(deepest, history->candidates.items[i]->repairs);
  assert_int_equal(deepest, 2);
  assert_null(history->population.best_by_model);
  assert_int_equal(history->population.best->origin, ORIGIN_BASELINE);
}

TEST(a_kernel_that_was_seen_is_not_run_again) {
  for (int jobs = 1; jobs <= 3; jobs += 2) {
    World *world = world_new();
    for (int i = 0; i < 3; i++)
      world_script(world, text_format(test_arena, "speedup=0.5\n// noise %d", i));
    world->config.budget = 3, world->config.jobs = jobs;
    const History *history = world_run(world);
    assert_int_equal(world_count_jobs(world, JOB_JUDGE, "noise"), 2); // one is its confirmation
    assert_int_equal(history->verdicts[VERDICT_OK], 3);
    assert_ptr_equal(history_find(history, 4)->duplicate_of, history_find(history, 2));
  }
}

TEST(repeating_the_baseline_earns_a_model_nothing) {
  World *world = world_new();
  world_script(world, "the reference");
  world->config.budget = 1;
  assert_null(world_run(world)->population.best_by_model);
}

TEST(a_champion_is_confirmed_afresh_on_other_inputs) {
  World *world = world_new();
  world_script(world, "speedup=9 fresh=wrong name=lucky");
  world_script(world, "speedup=2");
  world->config.budget = 2;
  const History *history = world_run(world);
  assert_int_equal(history->verdicts[VERDICT_WRONG], 1);
  assert_contains(world->prompts.items[1], "why lucky");
  assert_contains(world_best(world), "speedup=2");
  SeenJob *last = &world->jobs.items[world->jobs.count - 1];
  assert_true(last[0].new_process && !last[-1].new_process);
  assert_int_not_equal(last[0].seed, last[-1].seed);
}

TEST(no_request_builds_on_a_best_that_is_being_replaced) {
  World *world = world_new();
  world_script(world, "speedup=9");
  world_script(world, "verdict=timeout");
  world->config.budget = 3, world->config.jobs = 2;
  world_run(world);
  assert_contains(world->prompts.items[2], ": 9x, from candidate 1");
}

TEST(requests_that_go_out_together_are_pointed_different_ways) {
  World *world = world_new();
  world->config.budget = world->config.jobs = 3;
  world_run(world);
  assert_lacks(world->prompts.items[0], "Start from this one");
  assert_contains(world->prompts.items[1], "vector accesses. Start from this one");
  assert_contains(world->prompts.items[2], "over the input. Start from this one");
}

static World *measured_world_with_a_champion(void) {
  World *world = world_new();
  world->fake.services.device.measured = true;
  world_script(world, "speedup=3 old");
  world->config.budget = 1;
  world_run(world);
  world->config.budget = 2;
  return world;
}

TEST(on_a_gpu_the_old_champion_is_timed_beside_the_new) {
  World *world = measured_world_with_a_champion();
  world->drift = 0.5; // the clocks rose, which flatters whatever is timed now
  world_script(world, "speedup=2 new");
  const History *history = world_run(world);
  assert_contains(world_best(world), "old");
  Evaluation evaluation;
  assert_ok(
      history_evaluation(&evaluation, test_arena, history, history->population.best, &test_error));
  assert_near(evaluation.speedup, 6, 1e-9);
}

static bool has_counters(const History *history, int id) {
  Evaluation evaluation;
  assert_ok(
      history_evaluation(&evaluation, test_arena, history, history_find(history, id), &test_error));
  return evaluation.workloads.items[0].profile.measured;
}

TEST(on_a_gpu_counters_are_read_for_elites_and_no_others) {
  World *world = measured_world_with_a_champion();
  world->config.budget = 3;
  world_script(world, "speedup=2 cell=100 elite");
  world_script(world, "speedup=1.5 cell=100 beaten");
  const History *history = world_run(world);
  int last = (int)history->candidates.count;
  assert_true(has_counters(history, history->population.best->id) &&
              has_counters(history, last - 1));
  assert_false(has_counters(history, last));
  assert_near(history_find(history, last - 1)->outcome.speedup, 2, 1e-9);
}

TEST(an_elite_that_faults_while_it_is_profiled_is_rejected) {
  World *world = measured_world_with_a_champion();
  world_script(world, "speedup=2 cell=100 profiled=fault");
  assert_int_equal(world_run(world)->verdicts[VERDICT_FAULT], 1);
}

TEST(a_would_be_best_that_is_wrong_beside_the_old_is_rejected) {
  World *world = measured_world_with_a_champion();
  world_script(world, "speedup=9 retimed=wrong");
  assert_int_equal(world_run(world)->verdicts[VERDICT_WRONG], 1);
  assert_contains(world_best(world), "old");
}

TEST(a_gain_within_the_noise_crowns_nobody) {
  World *world = measured_world_with_a_champion();
  world_script(world, "speedup=3.03 new");
  world_run(world);
  assert_contains(world_best(world), "old");
}

TEST(a_champion_that_fails_later_is_deposed) {
  World *world = measured_world_with_a_champion();
  world->turn_wrong = "old";
  world_script(world, "speedup=4 cell=100 new");
  const History *history = world_run(world);
  assert_int_equal(history->verdicts[VERDICT_WRONG], 1);
  assert_int_equal(history->population.archive.elites[0]->origin, ORIGIN_BASELINE);
  assert_contains(buffer_text(&world->notices), "candidate 2 passed before");
}

TEST(a_reviewer_can_refuse_a_champion) {
  World *world = world_new();
  world->config.reviewer = &(Model){.name = "reviewer", .max_tokens = 100};
  world_script(world, "speedup=9");
  PUSH(test_arena, world->script, "Hm.\n**Reject:** it skips odd rows");
  world_script(world, "speedup=2");
  PUSH(test_arena, world->script, "Accept");
  world->config.budget = 5;
  const History *history = world_run(world);
  assert_int_equal(history->spent.replies, 4); // one more would leave none for its review
  assert_int_equal(history->judged_replies, 2);
  assert_string_equal(world->asked_models.items[1], "reviewer");
  assert_contains(world->prompts.items[2], "it skips odd rows");
  assert_contains(world_best(world), "speedup=2");
}

TEST(a_kernel_in_a_review_is_judged) {
  World *world = world_new();
  world->config.reviewer = &world->model;
  world_script(world, "speedup=2");
  world_script(world, "speedup=3");
  world->config.budget = 2;
  assert_int_equal(world_run(world)->judged_replies, 2);
  assert_contains(world_best(world), "speedup=3");
  assert_contains(buffer_text(&world->notices), "candidate 3 goes unreviewed");
}

TEST(with_no_model_it_tunes_the_seeds) {
  World *world = world_new();
  world_add_seed(world, "a.cu", kernel_with("speedup=4\n// @tune A = 2, 4, 16"));
  world_add_seed(world, "b.cu", kernel_with("verdict=race name=barrier"));
  world->config.model_count = 0;
  const History *history = world_run(world);
  assert_int_equal(history->stop, STOP_TUNED);
  assert_int_equal(history->judged_replies, 0);
  assert_near(history->population.best->outcome.speedup, 4, 1e-9);
  assert_false(history->population.best->by_model);
  assert_contains(world_best(world), "@tune A = 4, 2, 16");
  assert_contains(world_best(world), "@use A = 16 if n > ");
  assert_contains(buffer_text(&world->notices), "b.cu is rejected as race: why barrier");
  assert_int_equal(world_count_jobs(world, JOB_JUDGE, "the reference"), 0);
}

TEST(a_tuned_kernel_is_its_models_but_no_reply) {
  World *world = world_new();
  world_script(world, "speedup=4\n// @tune A = 2, 4");
  world->config.budget = 1;
  const History *history = world_run(world);
  assert_int_equal(history->population.best_by_model->origin, ORIGIN_TUNE);
  assert_int_equal(history->judged_replies, 1);
}

TEST(slow_seeds_give_way_to_the_baseline) {
  World *world = world_new();
  world_add_seed(world, "slow.cu", kernel_with("speedup=0.5"));
  world->config.model_count = 0;
  assert_int_equal(world_run(world)->population.best->origin, ORIGIN_BASELINE);
}

TEST(withheld_seeds_are_neither_run_nor_shown) {
  World *world = world_new();
  world_add_seed(world, "a.cu", kernel_with("speedup=40 secret"));
  world->config.withhold_seeds = true, world->config.budget = 2;
  assert_false(world_run(world)->seeded);
  assert_int_equal(world_count_jobs(world, JOB_JUDGE, "secret"), 0);
  assert_lacks(world->systems.items[0], "secret");
}

TEST(samples_are_independent) {
  World *world = world_new();
  world_add_seed(world, "a.cu", kernel_with("speedup=40"));
  world->config.samples = 14;
  const History *history = world_run(world);
  assert_int_equal(history->candidates.count, 14);
  for (size_t i = 1; i < 14; i++)
    assert_string_equal(world->prompts.items[i], world->prompts.items[0]);
  assert_int_equal(world_count_jobs(world, JOB_ESTIMATE, ""), 0);
}

TEST(given_files_alone_are_judged_as_they_stand) {
  World *world = world_new();
  const char *folder = test_folder(), *source = kernel_with("speedup=0.5\n// @tune A = 2, 4");
  PUSH(test_arena, world->config.from, test_write(folder, "a.cu", source));
  PUSH(test_arena, world->config.from, test_write(folder, "b.cu", source));
  world->config.from_only = true, world->config.model_count = 0;
  world_run(world);
  assert_int_equal(world_run(world)->candidates.count, 2);
  assert_string_equal(world_best(world), source);
}

TEST(an_earlier_run_lends_its_elites_and_its_guidance) {
  World *earlier = world_new(), *world = world_new();
  earlier->config.budget = 30;
  const History *before = world_run(earlier);
  assert_true(before->population.guidebook.all.count > 1);
  const char *learnt =
      test_read(path_join(test_arena, earlier->config.folder, "prompts/guidance.md"));
  assert_contains(learnt, "lesson");

  PUSH(test_arena, world->config.from, earlier->config.folder);
  world->config.model_count = 0, world->drift = 2;
  const History *history = world_run(world);
  assert_near(history->population.best->outcome.speedup,
              before->population.best->outcome.speedup / 2, 1e-9);
  assert_int_equal(archive_size(&history->population.archive),
                   archive_size(&before->population.archive));
  assert_string_equal(history_guidance(test_arena, history,
                                       history->population.guidebook.all.items[1], &test_error),
                      learnt);
}

TEST(with_no_baseline_kernels_are_ranked_by_their_share_of_the_speed_of_light) {
  World *world = world_new();
  world->no_baseline = true, world->config.budget = 3;
  world_script(world, "speedup=2");
  world_script(world, "speedup=25 name=fastest");
  world_script(world, "speedup=5");
  const History *history = world_run(world);
  assert_contains(world_best(world), "fastest");
  assert_false(history_has_baseline(history));
  assert_near(candidate_fitness(history->population.best), 0.25, 1e-9);
  assert_contains(buffer_text(&world->notices), "there is no speedup");
  assert_contains(world->prompts.items[2], "1x is the limit");

  world->no_baseline = false, world->config.budget = 5;
  assert_fails(world_try(world), "began without a time for its baseline, and now has one");
}

TEST(tokens_that_are_estimated_are_said_to_be) {
  World *world = world_new();
  world->config.budget = 1;
  world_run(world);
  assert_lacks(buffer_text(&world->notices), "estimated");
  world->config.budget = 2, world->no_usage = true;
  world_run(world);
  assert_contains(buffer_text(&world->notices), "the cost are estimated");
}

TEST(a_bad_start_leaves_no_folder) {
  World *world = world_new();
  PUSH(test_arena, world->config.from, "no/such.cu");
  assert_fails(world_try(world), "no/such.cu");
  assert_false(folder_exists(world->config.folder));
}
