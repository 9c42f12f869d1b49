#include "cmd/report/board.h"

#include <math.h>

#include "cmd/report/leaderboard.h"
#include "cmd/report/markdown.h"
#include "tests/support/test.h"

static const Terms usual = {"H100", .measured = true};

// Problem `i` is "p<i>", in the set "even" or "odd". A speedup of 0 leaves it unsolved.
static Contestant contestant(const char *name, Terms terms, const double *speedups, size_t count) {
  Contestant made = {name, .terms = terms};
  for (size_t i = 0; i < count; i++) {
    Attempt attempt =
        attempt_unsolved(text_format(test_arena, "p%zu", i), i % 2 ? "odd" : "even", "");
    attempt.digest = "v1";
    attempt.tokens = 10;
    if ((attempt.solved = speedups[i] > 0)) {
      attempt.speedup = speedups[i];
      attempt.sol_score = speedups[i] / (1 + speedups[i]);
    }
    PUSH(test_arena, made.attempts, attempt);
  }
  return made;
}

#define CONTESTANT(name, terms, ...)                                                               \
  contestant(name, terms, (double[]){__VA_ARGS__}, COUNT(((double[]){__VA_ARGS__})))

static Boards boards_of(Contestant first, Contestant second) {
  Contestants both = {0};
  PUSH(test_arena, both, first);
  PUSH(test_arena, both, second);
  return boards_make(test_arena, both);
}

TEST(a_problem_left_out_counts_against_an_entry) {
  Board board =
      boards_of(CONTESTANT("picky", usual, 99), CONTESTANT("steady", usual, 4, 1, 0, 2)).items[0];
  const Standing *steady = &board.standings.items[0], *picky = &board.standings.items[1];
  assert_string_equal(steady->contestant->name, "steady");
  assert_near(picky->score.solved.value, 0.25, 0);
  assert_near(picky->score.sol_score.value, 0.99 / 4, 1e-12);
  assert_string_equal(picky->attempts[3].note, "not run");
  assert_near(steady->score.fast_1.value, 0.5, 0);
  assert_near(steady->score.fast_2.value, 0.25, 0);
  assert_near(steady->score.speedup.value, 2, 1e-12);
  assert_near(board_score(&board, steady, "odd").speedup.value, sqrt(2), 1e-12);
  assert_near(board_score(&board, steady, "odd").tokens, 20, 0);
}

TEST(a_problem_with_no_baseline_is_solved_but_leaves_speedups_unknown) {
  Contestant torch = CONTESTANT("torch", usual, 3, 4);
  torch.attempts.items[0].baseline = BASELINE_NONE;
  torch.attempts.items[0].speedup = NAN;
  Board board = boards_of(CONTESTANT("idle", usual, 0, 0), torch).items[0];
  const Standing *first = &board.standings.items[0];
  assert_near(first->score.solved.value, 1, 0);
  assert_true(isnan(first->score.fast_1.value) && isnan(first->score.speedup.value));
  assert_true(isnan(board.standings.items[1].score.fast_1.value));
  assert_near(board_score(&board, first, "odd").speedup.value, 4, 1e-12);
}

TEST(equal_scores_share_a_rank) {
  Board board = boards_of(CONTESTANT("b", usual, 0), CONTESTANT("a", usual, 0)).items[0];
  assert_int_equal(board.standings.items[1].rank, 1);
}

TEST(results_on_other_terms_are_ranked_apart) {
  static const Terms others[] = {{"A100", .measured = true},
                                 {"H100", .measured = false},
                                 {"H100", true, .seeded = true},
                                 {"H100", true, .conditions.values[CONDITION_JUDGE] = "other"}};
  for (size_t i = 0; i < COUNT(others); i++)
    assert_int_equal(boards_of(CONTESTANT("a", usual, 2), CONTESTANT("b", others[i], 2)).count, 2);

  Contestant later = CONTESTANT("b", usual, 2, 2);
  later.attempts.items[1].digest = "v2";
  Document document =
      leaderboard_report(test_arena, boards_of(CONTESTANT("a", usual, 2, 2), later));
  Buffer out = {.arena = test_arena};
  document_to_markdown(&out, &document);
  assert_contains(buffer_text(&out), "another version of: p1.");
}

TEST(the_bootstrap_agrees_with_the_normal_interval) {
  double coins[400];
  for (size_t i = 0; i < COUNT(coins); i++) coins[i] = (double)(i % 2);
  Estimate estimate = statistics_mean(coins, COUNT(coins));
  assert_near(estimate.value, 0.5, 0);
  assert_near(estimate.low, 0.5 - 1.96 * 0.025, 0.007);
  assert_near(estimate.high, 0.5 + 1.96 * 0.025, 0.007);
  assert_true(isnan(statistics_mean((double[]){1, NAN}, 2).low));
}

TEST(pass_at_k_is_the_share_of_subsets_with_a_pass) {
  enum { SAMPLES = 6 };
  for (int passes = 0; passes <= SAMPLES; passes++) {
    double subsets[SAMPLES + 1] = {0}, with_a_pass[SAMPLES + 1] = {0};
    for (unsigned subset = 1; subset < 1u << SAMPLES; subset++) {
      subsets[__builtin_popcount(subset)]++;
      with_a_pass[__builtin_popcount(subset)] += (subset & ((1u << passes) - 1)) != 0;
    }
    for (int k = 1; k <= SAMPLES; k++)
      assert_near(statistics_pass_at(k, SAMPLES, passes), with_a_pass[k] / subsets[k], 1e-12);
  }
}
