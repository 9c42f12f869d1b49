// What a run asks for, with each mechanism on and off.
#include <string.h>

#include "tests/search/world.h"

static World *world_without(const char *mechanisms) {
  World *world = world_new();
  world->config.budget = 40;
  assert_ok(config_switch_off(&world->config, mechanisms, &test_error));
  world_run(world);
  return world;
}

static bool any_prompt_has(const World *world, const char *words) {
  for (size_t i = 0; i < world->prompts.count; i++)
    if (strstr(world->prompts.items[i], words)) return true;
  return false;
}

TEST(each_mechanism_shows_in_the_prompts_until_it_is_off) {
  const char *traces[][2] = {
      {"archive", "of each kind so far"},
      {"moves", "Directions to consider"},
      {"edit", "<<<<<<< SEARCH"},
      {"crossover", "A kernel of another kind"},
      {"repair", "The kernel to repair"},
      {"plans", "Follow this plan"},
      {"guidance", "lesson"},
      {"analyst", "By the roofline"},
      {"playbook", "Techniques"},
  };
  World *whole = world_without("");
  for (size_t i = 0; i < COUNT(traces); i++) {
    if (!any_prompt_has(whole, traces[i][1])) FAIL_TEST("%s leaves no trace", traces[i][0]);
    if (any_prompt_has(world_without(traces[i][0]), traces[i][1]))
      FAIL_TEST("%s cannot be switched off", traces[i][0]);
  }
}

TEST(islands_part_when_the_search_stalls_and_trade_their_best) {
  World *world = world_new();
  world->config.budget = 40;
  for (int i = 1; i <= 40; i++) // the first stays the best until the 39th
    world_script(world, text_format(test_arena, "speedup=%d cell=%d%d0 n%d",
                                    i == 1    ? 50
                                    : i == 39 ? 60
                                              : i,
                                    i % 4, i / 4 % 4, i));
  const History *history = world_run(world);
  int bred[ISLAND_COUNT] = {0};
  for (size_t i = 0; i < history->candidates.count; i++) {
    const Candidate *child = history->candidates.items[i];
    assert_int_equal(child->island != EVERY_ISLAND, i >= 18 && i <= 39);
    if (child->island != EVERY_ISLAND) bred[child->island]++;
  }
  assert_true(bred[0] == 11 && bred[1] == 11);
  const Archive *islands = history->population.islands;
  int best_cell = cell_index(history->population.best->outcome.cell);
  assert_ptr_equal(islands[0].elites[best_cell], islands[1].elites[best_cell]);
  assert_memory_not_equal(&islands[0], &islands[1], sizeof *islands);
}

TEST(a_lead_by_a_hair_is_the_best_but_ends_no_stall) {
  World *world = world_new();
  world_script(world, "speedup=2");
  world_script(world, "speedup=2.001");
  world->config.budget = 2;
  const History *history = world_run(world);
  assert_int_equal(history->population.best->id, 3);
  assert_int_equal(history->population.milestone->id, 2);
}

TEST(without_the_archive_every_parent_is_the_best) {
  const History *history = run_history(world_without("archive,plans,repair,tuning")->run);
  const Candidate *best = NULL;
  for (size_t i = 0; i < history->judged.count; i++) {
    const Candidate *candidate = history->judged.items[i];
    assert_ptr_equal(candidate->parents[0], best);
    if (candidate->was_best) best = candidate;
  }
}

static FakeModel *real_model;

static void mute_if_weak(LlmReply *out, Arena *arena, void *context, const FakeQuestion *question) {
  real_model(out, arena, context, question);
  if (text_equal(question->request.model->name, "weak")) out->text = "No.";
}

TEST(the_better_model_gets_most_of_the_budget) {
  World *world = world_new();
  real_model = world->fake.model, world->fake.model = mute_if_weak;
  world->config.models = (Model[]){{.name = "weak"}, {.name = "strong"}};
  world->config.model_count = 2, world->config.budget = 60;
  world_run(world);
  int weak = 0;
  for (size_t i = 0; i < 60; i++) weak += text_equal(world->asked_models.items[i], "weak");
  assert_in_range(weak, 1, 15);
}

TEST(the_users_hints_and_templates_reach_the_model) {
  World *world = world_new();
  world->config.budget = 1;
  PUSH(test_arena, world->config.hints, "Prefer {{warps}}.");
  world->config.prompts = test_folder();
  test_write(world->config.prompts, "guidance.md", "## Mine\nBe bold.\n");
  world_run(world);
  assert_contains(world->systems.items[0], "- Prefer {{warps}}.");
  assert_contains(world->prompts.items[0], "Be bold.");
  assert_lacks(world->prompts.items[0], "Philosophy");
}

static void drop_any_plan(LlmReply *out, Arena *arena, void *context,
                          const FakeQuestion *question) {
  real_model(out, arena, context, question);
  const char *offer = strstr(question->prompt, "(`Drop: ");
  if (offer) out->text = text_format(arena, "%.12s\n%s", offer + 2, out->text);
}

TEST(a_model_may_drop_its_plan_for_its_own) {
  World *world = world_new();
  real_model = world->fake.model, world->fake.model = drop_any_plan;
  world->config.budget = 20;
  const History *history = world_run(world);
  assert_true(any_prompt_has(world, "Follow this plan: later idea"));
  for (size_t i = 0; i < history->population.plans.all.count; i++) {
    const Plan *plan = history->population.plans.all.items[i];
    if (text_starts_with(plan->text, "later")) assert_int_equal(plan->tries, 0);
  }
}
