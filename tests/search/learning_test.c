// The small structures that a run learns with.
#include <math.h>

#include "search/select/bandit.h"
#include "search/select/guidance.h"
#include "search/select/moves.h"
#include "search/select/plans.h"
#include "tests/support/test.h"

static Candidate *working(double speedup, Cell cell) {
  Candidate *candidate = NEW(test_arena, Candidate, 1);
  *candidate = (Candidate){.judged = true, .outcome = {.speedup = speedup, .cell = cell}};
  return candidate;
}

static Candidate *failing(void) {
  Candidate *candidate = working(NAN, (Cell){0});
  candidate->outcome.verdict = VERDICT_WRONG;
  return candidate;
}

TEST(an_elite_yields_only_to_a_gain_beyond_the_noise) {
  Archive archive = {0};
  Candidate *elite = working(2, (Cell){1, 2, 3});
  elite->outcome.noise = 0.05;
  assert_int_equal(archive_offer(&archive, failing()), PLACEMENT_NONE);
  assert_int_equal(archive_offer(&archive, elite), PLACEMENT_FILLED);
  assert_int_equal(archive_offer(&archive, working(2.09, (Cell){1, 2, 3})), PLACEMENT_NONE);
  assert_int_equal(archive_offer(&archive, working(2.11, (Cell){1, 2, 3})), PLACEMENT_REPLACED);
}

TEST(no_elite_is_evicted_by_other_cells) {
  Archive archive = {0};
  for (int index = 0; index < CELL_COUNT; index++) {
    assert_int_equal(cell_index(cell_at(index)), index);
    archive_offer(&archive, working(1 + index * 37 % CELL_COUNT, cell_at(index)));
  }
  const Candidate *ranked[CELL_COUNT];
  assert_int_equal(archive_rank(ranked, &archive), CELL_COUNT);
  for (int rank = 0; rank < CELL_COUNT; rank++)
    assert_near(ranked[rank]->outcome.speedup, CELL_COUNT - rank, 0);
}

static double odds_of_first(const Arm arms[2], double thrift) {
  double weights[] = {1, 1};
  bandit_weigh(weights, arms, 2, thrift);
  return weights[0] / weights[1];
}

TEST(the_bandit_prefers_what_pays_and_changes_its_mind) {
  Arm arms[2] = {0};
  assert_near(odds_of_first(arms, 0.5), 1, 0);
  for (int i = 0; i < 40; i++) bandit_record(arms, 2, i % 2, i % 2 ? 0.1 : 0.6, 0);
  assert_true(odds_of_first(arms, 0.5) > 4);
  for (int i = 0; i < 100; i++) bandit_record(arms, 2, i % 2, i % 2 ? 0.6 : 0, 0);
  assert_true(odds_of_first(arms, 0.5) < 0.25 && odds_of_first(arms, 0.5) > 0.01);
}

TEST(the_bandit_knows_what_an_arm_costs) {
  Arm arms[2] = {0};
  for (int i = 0; i < 40; i++) bandit_record(arms, 2, i % 2, 0.5, i % 2 ? 0.10 : 0.01);
  assert_near(odds_of_first(arms, 0), 1, 1e-9);
  assert_true(odds_of_first(arms, 0.9) > odds_of_first(arms, 0.5));
  assert_true(odds_of_first(arms, 0.5) > 2);
}

TEST(a_move_that_paid_is_hinted_first) {
  Moves *moves = NEW(test_arena, Moves, 1);
  Archive archive = {0};
  moves_record(moves, working(1, (Cell){0, 0, 0}), working(2, (Cell){2, 0, 0}));
  Hint here = moves_hints(moves, &archive, (Cell){0, 0, 0}).items[0];
  assert_true(here.kind == HINT_PAID_HERE && here.axis == 0 && here.level == 2);
  Hint elsewhere = moves_hints(moves, &archive, (Cell){0, 1, 1}).items[0];
  assert_true(elsewhere.kind == HINT_PAID_ELSEWHERE && elsewhere.strength < here.strength);
}

TEST(a_move_that_failed_or_is_explored_is_not_hinted) {
  Moves *moves = NEW(test_arena, Moves, 1);
  Archive archive = {0};
  assert_int_equal(moves_hints(moves, &archive, (Cell){0, 0, 0}).count, 3);
  moves_record(moves, working(1, (Cell){0, 0, 0}), working(0.5, (Cell){0, 1, 0}));
  archive_offer(&archive, working(1, (Cell){1, 0, 0}));
  Hints hints = moves_hints(moves, &archive, (Cell){0, 0, 0});
  assert_int_equal(hints.count, 1);
  assert_true(hints.items[0].kind == HINT_UNEXPLORED && hints.items[0].axis == 2);
}

static Candidate *try_plan(PlanTree *tree, const Plan *plan, Candidate *candidate) {
  candidate->plan = plan->id;
  plans_record(tree, candidate);
  return candidate;
}

TEST(a_plan_survives_a_buggy_and_a_slow_try) {
  PlanTree tree = {0};
  Plan *plan = plans_propose(&tree, test_arena, "Tile it", working(2, (Cell){0}));
  try_plan(&tree, plan, failing());
  Candidate *slow = try_plan(&tree, plan, working(1.5, (Cell){0}));
  assert_true(plan->status == PLAN_OPEN && plan->best == slow);
  assert_ptr_equal(plans_propose(&tree, test_arena, "tile IT", NULL), plan);

  Candidate *fast = try_plan(&tree, plan, working(3, (Cell){0}));
  assert_true(plan->status == PLAN_PAID_OFF && tree.open_count == 0);
  assert_int_equal(plans_propose(&tree, test_arena, "Pad the tile", fast)->parent, plan->id);
}

TEST(a_stagnant_plan_is_left) {
  PlanTree tree = {0};
  Plan *plan = plans_propose(&tree, test_arena, "Tile it", working(2, (Cell){0}));
  for (int i = 0; i <= PLAN_PATIENCE; i++) {
    assert_int_equal(plan->status, PLAN_OPEN);
    try_plan(&tree, plan, working(1.5, (Cell){0}));
  }
  assert_int_equal(plan->status, PLAN_LEFT);
}

TEST(the_least_promising_plan_makes_room) {
  PlanTree tree = {0};
  for (int i = 1; i <= MAX_OPEN_PLANS + 1; i++)
    plans_propose(&tree, test_arena, text_format(test_arena, "idea %d", i),
                  working(i == 5 ? 1 : 2, (Cell){0}));
  assert_int_equal(tree.open_count, MAX_OPEN_PLANS);
  assert_int_equal(plans_find(&tree, 5)->status, PLAN_LEFT);
}

TEST(a_revision_replaces_only_the_sections_that_it_names) {
  const char *text = "Read on.\n## Strategies\nOld one.\n\n## Pitfalls\nOld two.\n";
  assert_string_equal(
      guidance_revise(test_arena, text, "chatter\n## pitfalls \nNew.\n### Small\nx\n## Other\nNo."),
      "Read on.\n## Strategies\nOld one.\n\n## Pitfalls\nNew.\n### Small\nx\n");
  assert_null(guidance_revise(test_arena, text, "## Pitfalls\nOld two.\n## Strategies\n"));
  const char *revised =
      guidance_revise(test_arena, text, text_format(test_arena, "## Pitfalls\n%09000d", 0));
  assert_in_range(str_of(revised).size, GUIDANCE_SECTION_BYTES, GUIDANCE_SECTION_BYTES + 60);
}

TEST(guidance_is_kept_by_its_score) {
  Guidebook book = {0};
  for (int i = 0; i < MAX_LIVE_GUIDANCE; i++) {
    guidebook_add(&book, test_arena, "key", -1, 0);
    book.all.items[i]->uses = 10;
    book.all.items[i]->reward = i == 2 ? 3 : i == 4 ? -3 : 0;
  }
  guidebook_add(&book, test_arena, "key", 2, 0);
  assert_near(guidebook_score(&book, book.all.items[MAX_LIVE_GUIDANCE]),
              guidebook_score(&book, book.all.items[2]), 1e-12);
  for (size_t i = 0; i < book.live_count; i++) assert_int_not_equal(book.live[i]->id, 4);
  book.all.items[MAX_LIVE_GUIDANCE]->uses = 1;
  assert_int_equal(guidebook_best(&book)->id, 2);
}
