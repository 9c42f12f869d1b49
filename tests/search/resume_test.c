// The state is a fold over the journal: a run is the same however often it is stopped.
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "tests/search/world.h"

static World *long_world(int budget) {
  World *world = world_new();
  world_add_seed(world, "a.cu", kernel_with("speedup=2\n// @tune A = 2, 4, 8\n// @tune B = 1, 3"));
  world_add_seed(world, "b.cu", kernel_with("speedup=1.5 cell=011"));
  world->config.budget = budget;
  return world;
}

// Compiles are not in the journal: the compiler has a cache of its own.
static int count_runs(const World *world) {
  return world_count_jobs(world, JOB_JUDGE, "") + world_count_jobs(world, JOB_ESTIMATE, "");
}

static const History *run_with_interruptions(World *world) {
  for (int turn = 0;; turn++) {
    world->fake.interrupts = 2 + turn % 5;
    if (world_try(world)) return run_history(world->run);
    assert_int_equal(test_error.kind, ERROR_INTERRUPTED);
  }
}

TEST(interruptions_change_nothing_and_nothing_is_done_twice) {
  for (int measured = 0; measured < 2; measured++) {
    World *straight = long_world(16), *stopped = long_world(16);
    straight->fake.services.device.measured = stopped->fake.services.device.measured = measured;
    assert_string_equal(describe_history(run_with_interruptions(stopped)),
                        describe_history(world_run(straight)));
    assert_int_equal(stopped->prompts.count, 16);
    assert_int_equal(count_runs(stopped), count_runs(straight));
    assert_int_equal(stopped->announced, straight->announced);
  }
}

TEST(a_parallel_run_survives_interruptions_and_any_order_of_answers) {
  for (uint64_t seed = 0; seed < 3; seed++) {
    World *world = long_world(20);
    world->config.jobs = 4, world->fake.shuffle = &(Rng){seed};
    const History *history = run_with_interruptions(world);
    assert_int_equal(world->prompts.count, 20);
    assert_int_equal(history->judged.count, history->candidates.count);
    for (size_t i = 0; i < history->judged.count; i++)
      assert_false(outcome_beats(&history->judged.items[i]->outcome, history->population.best));
  }
}

TEST(a_stored_run_reads_as_the_live_one) {
  World *world = long_world(30);
  world->config.jobs = 3;
  const History *live = world_run(world);
  History *stored = history_open(world->config.folder, &test_error);
  assert_ok(stored);
  assert_string_equal(describe_history(stored), describe_history(live));
  assert_memory_equal(&stored->spent, &live->spent, sizeof live->spent);
  assert_string_equal(stored->problem->digest.hex, live->problem->digest.hex);

  ModelExchange exchange;
  assert_ok(history_exchange(&exchange, test_arena, stored, history_find(stored, 3), &test_error));
  assert_string_equal(exchange.prompt, world->prompts.items[0]);
  history_close(stored);
}

TEST(a_larger_budget_continues_a_finished_run) {
  World *straight = long_world(14), *stepped = long_world(5);
  world_run(stepped);
  size_t jobs = stepped->jobs.count, events = world_run(stepped)->events;
  assert_int_equal(stepped->jobs.count, jobs);
  assert_int_equal(world_run(stepped)->events, events);
  stepped->config.budget = 14;
  assert_string_equal(describe_history(world_run(stepped)), describe_history(world_run(straight)));
}

TEST(another_seed_gives_another_run_and_no_prompt_tells_it) {
  World *first = long_world(12), *second = long_world(12);
  second->config.seed_given = false;
  assert_string_not_equal(describe_history(world_run(first)), describe_history(world_run(second)));
  for (size_t i = 0; i < first->prompts.count; i++) {
    assert_lacks(first->prompts.items[i], "987654321");
    assert_string_equal(first->systems.items[i], second->systems.items[0]);
  }
}

static FakeJudge *real_judge;

static void judge_if_on_disk(JobResult *out, Arena *arena, void *context, const Job *job,
                             bool new_process) {
  World *world = context;
  History *stored = history_open(world->config.folder, &test_error);
  assert_ok(stored);
  assert_int_equal(stored->spent.replies, world->prompts.count);
  history_close(stored);
  real_judge(out, arena, context, job, new_process);
}

TEST(a_reply_is_on_disk_before_it_is_judged) {
  World *world = world_new();
  world->config.budget = 1;
  real_judge = world->fake.judge;
  world->fake.judge = judge_if_on_disk;
  assert_int_equal(world_run(world)->judged_replies, 1);
}

TEST(the_models_may_change_between_starts) {
  World *world = long_world(4);
  world_run(world);
  Model models[] = {{.name = "second", .max_tokens = 9}, {.name = "third", .max_tokens = 9}};
  world->config.models = models, world->config.model_count = 2, world->config.budget = 10;
  const History *history = world_run(world);
  assert_int_equal(history->judged_replies, 10);
  assert_string_equal(history->settings.models.items[1], "third");
  assert_string_not_equal(world->asked_models.items[4], "scripted");
}

TEST(a_lost_best_file_comes_back) {
  World *world = long_world(1);
  world_run(world);
  const char *best = world_best(world);
  assert_int_equal(remove(text_format(test_arena, "%s/best.cu", world->config.folder)), 0);
  world_run(world);
  assert_string_equal(world_best(world), best);
}

static const char *file_in(const World *world, const char *name) {
  return test_read(path_join(test_arena, world->config.folder, name));
}

TEST(edited_files_are_kept_beside_the_new_ones) {
  World *world = long_world(14);
  const char *folder = world->config.folder;
  world_run(world);
  world->config.budget = 26;
  world_run(world);
  assert_lacks(buffer_text(&world->notices), "kept as");

  test_write(folder, "best.cu", "mine");
  test_write(folder, "prompts/guidance.md", "## Pitfalls\nBe bold.\n");
  world->config.prompts = path_join(test_arena, folder, "prompts");
  world->config.budget = 40;
  world_run(world);
  assert_string_equal(file_in(world, "best.edited.cu"), "mine");
  assert_string_equal(file_in(world, "prompts/guidance.edited.md"), "## Pitfalls\nBe bold.\n");
  assert_contains(buffer_text(&world->notices), "best.edited.cu");
  assert_contains(buffer_text(&world->notices), "guidance.edited.md");

  const char *best = world_best(world);
  test_write(folder, "best.cu", "mine again");
  const char *partial = test_write(folder, "best.cu.77.partial", ""),
             *mine = test_write(folder, "notes.1.partial", "");
  world_run(world);
  assert_string_equal(file_in(world, "best.edited.cu"), "mine");
  assert_string_equal(file_in(world, "best.edited-2.cu"), "mine again");
  assert_string_equal(world_best(world), best);
  assert_true(!file_exists(partial) && file_exists(mine));
}

TEST(a_changed_problem_device_or_protocol_is_refused) {
  World *world = long_world(1);
  world_run(world);
  world_add_seed(world, "c.cu", kernel_with("speedup=50")); // which changes no verdict
  assert_near(world_run(world)->population.best->outcome.speedup, 50, 1e-9);

  world->config.samples = 3;
  assert_fails(world_try(world), "was made without --samples");
  strcpy(world->fake.services.device.chip.name, "Fake A100");
  assert_fails(world_try(world), "(Fake H100), not sim:fake (Fake A100)");
  test_write(world->problem_folder, "baseline.cu", kernel_with("new"));
  assert_fails(world_try(world), "before the problem's baseline.cu changed");
  assert_int_equal(test_error.kind, ERROR_INPUT);
}

TEST(an_event_that_makes_no_sense_is_refused) {
  const char *events[] = {
      "{\"event\": \"verdict\", \"id\": 99, \"verdict\": \"ok\", \"speedup\": 1}",
      "{\"event\": \"reply\", \"id\": 2, \"origin\": \"edit\", \"guidance\": 7}",
      "{\"event\": \"retime\", \"id\": 1}",
      "{\"event\": \"from the future\"}",
  };
  for (size_t i = 0; i < COUNT(events); i++) {
    World *world = world_new();
    world->config.model_count = 0;
    Store *store = world_run(world)->store;
    store_append(store, json_parse(test_arena, (Source){"event", events[i]}, &test_error));
    assert_ok(store_flush(store, &test_error));
    assert_fails(history_open(world->config.folder, &test_error), "the journal");
  }
}
