#include "search/training/trajectory.h"

#include "tests/search/world.h"

static bool keep(void *examples, const cJSON *example, Error *err) {
  const cJSON *read = json_parse(test_arena, (Source){"", json_print(test_arena, example)}, err);
  return cJSON_AddItemToArray(examples, cJSON_Duplicate(read, true));
}

static const cJSON *examples_of(const History *history, Steps steps) {
  cJSON *examples = cJSON_AddArrayToObject(json_new_object(test_arena), "examples");
  const Templates *templates = templates_load(test_arena, NULL, &test_error);
  assert_ok(trajectory_examples(history, templates, steps, keep, examples, &test_error));
  return examples;
}

// The content of message `index` in the list `key`.
static const char *said(const cJSON *example, const char *key, int index) {
  return json_string(cJSON_GetArrayItem(json_get(example, key), index), "content", "");
}

static World *sampled_world(void) {
  static const char *const claims[] = {
      "speedup=2", "verdict=wrong name=sum", "speedup=0.5",
      "speedup=8", "speedup=2 name=again",   "speedup=2 name=thrice"};
  World *world = world_new();
  for (size_t i = 0; i < COUNT(claims); i++) world_script(world, claims[i]);
  world->config.samples = COUNT(claims);
  return world;
}

TEST(every_step_has_its_exchange_its_feedback_and_its_reward) {
  World *world = sampled_world();
  const cJSON *examples = examples_of(world_run(world), STEPS_ALL), *first = examples->child;
  assert_int_equal(cJSON_GetArraySize(examples), 6);
  assert_string_equal(said(first, "messages", 0), world->systems.items[0]);
  assert_string_equal(said(first, "messages", 1), world->prompts.items[0]);
  assert_string_equal(said(first, "messages", 2), reply_with("speedup=2"));
  assert_contains(json_string(first, "feedback", ""), "its speedup is 2x");
  assert_contains(json_string(first->next, "feedback", ""), "why sum");
  assert_near(json_number(first->next, "reward", -1), 0, 0);
  assert_true(json_number(first, "reward", 0) > json_number(first->next->next, "reward", 1));
}

TEST(a_kernel_from_scratch_improves_if_it_beats_the_baseline_or_there_is_none) {
  assert_int_equal(cJSON_GetArraySize(examples_of(world_run(sampled_world()), STEPS_IMPROVED)), 4);
  World *world = sampled_world();
  world->no_baseline = true;
  const cJSON *examples = examples_of(world_run(world), STEPS_IMPROVED);
  assert_int_equal(cJSON_GetArraySize(examples), 5);
  assert_true(cJSON_IsNull(json_get(examples->child, "speedup")));
  assert_true(json_number(examples->child, "reward", 0) > 0.1);
}

TEST(samples_pair_from_the_outside_in_and_a_tie_is_no_pair) {
  const cJSON *pairs = examples_of(world_run(sampled_world()), STEPS_PAIRS), *first = pairs->child;
  assert_int_equal(cJSON_GetArraySize(pairs), 2);
  assert_contains(said(first, "chosen", 0), "speedup=8");
  assert_contains(said(first, "rejected", 0), "verdict=wrong");
  assert_contains(said(first->next, "rejected", 0), "speedup=0.5");
  assert_true(json_is_true(first, "same_prompt"));
}

TEST(in_a_search_steps_are_measured_against_their_parents) {
  World *world = world_new();
  world_add_seed(world, "a.cu", kernel_with("speedup=4"));
  for (int i = 0; i < 12; i++)
    world_script(world, text_format(test_arena, "speedup=%d name=n%d", i % 3 ? 2 : 4 + i, i));
  world->config.budget = 12;
  const History *history = world_run(world);
  const cJSON *example, *steps = examples_of(history, STEPS_ALL),
                        *pairs = examples_of(history, STEPS_PAIRS);
  assert_int_equal(cJSON_GetArraySize(steps), 12);
  cJSON_ArrayForEach (example, steps) {
    const Candidate *parent = history_find(history, json_integer(example, "id", 0))->parents[0];
    double before = parent ? parent->outcome.speedup : 1;
    assert_int_equal(json_is_true(example, "improved"),
                     json_number(example, "speedup", 0) > before);
  }
  assert_non_null(pairs->child);
  cJSON_ArrayForEach (example, pairs) {
    const Candidate *chosen = history_find(history, json_integer(example, "chosen_id", 0));
    const Candidate *rejected = history_find(history, json_integer(example, "rejected_id", 0));
    assert_ptr_equal(chosen->parents[0], rejected->parents[0]);
    assert_true(chosen->outcome.speedup > rejected->outcome.speedup);
  }
}

TEST(unverified_and_stale_steps_are_marked_and_never_ranked) {
  World *world = world_new();
  world_script(world, "speedup=9 verdict=unverified");
  world_script(world, "speedup=2");
  world_script(world, "speedup=3");
  world->config.budget = 3;
  assert_int_equal(cJSON_GetArraySize(examples_of(world_run(world), STEPS_PAIRS)), 0);
  world->config.conditions.values[CONDITION_HEADERS] = "new";
  const History *history = world_run(world);
  const cJSON *first = examples_of(history, STEPS_ALL)->child;
  assert_near(json_number(first, "reward", -1), 0, 0);
  assert_contains(json_string(first, "feedback", ""), "It is `unverified`.");
  assert_true(json_is_true(first->next, "stale") && !json_is_true(first->next->next, "stale"));
  assert_int_equal(cJSON_GetArraySize(examples_of(history, STEPS_IMPROVED)), 0);
}
