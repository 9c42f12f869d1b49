#include "cmd/report/board.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"

enum { RESAMPLES = 1000, TAIL = RESAMPLES / 40 };

static int compare_numbers(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void bootstrap(Estimate *estimate, const double *values, size_t count) {
  double means[RESAMPLES];
  Rng rng = {0};
  for (size_t i = 0; i < RESAMPLES; i++) {
    double sum = 0;
    for (size_t j = 0; j < count; j++) sum += values[rng_below(&rng, count)];
    means[i] = sum / (double)count;
  }
  qsort(means, RESAMPLES, sizeof *means, compare_numbers);
  estimate->low = means[TAIL];
  estimate->high = means[RESAMPLES - 1 - TAIL];
}

Estimate statistics_mean(const double *values, size_t count) {
  SCOPED Arena arena = {0};
  double *known = NEW(&arena, double, count), sum = 0;
  size_t size = 0;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) sum += known[size++] = values[i];
  Estimate estimate = {size ? sum / (double)size : NAN, NAN, NAN};
  if (size > 1) bootstrap(&estimate, known, size);
  return estimate;
}

// 1 − C(samples − passes, k) / C(samples, k), as a product that cannot overflow.
double statistics_pass_at(int64_t k, int64_t samples, int64_t passes) {
  if (samples - passes < k) return passes > 0;
  double all_fail = 1;
  for (int64_t i = 0; i < k; i++)
    all_fail *= (double)(samples - passes - i) / (double)(samples - i);
  return 1 - all_fail;
}

typedef double Measure(const Attempt *attempt, double parameter);

static double sol_score(const Attempt *attempt, double unused) {
  (void)unused;
  return attempt->solved ? attempt->sol_score : 0;
}

static double is_solved(const Attempt *attempt, double unused) {
  (void)unused;
  return attempt->solved;
}

static double is_faster_than(const Attempt *attempt, double p) {
  return attempt_has_speedup(attempt) && attempt->speedup > p;
}

static double log_speedup(const Attempt *attempt, double unused) {
  (void)unused;
  return attempt_has_speedup(attempt) ? log(attempt->speedup) : NAN;
}

static bool is_in_set(const Attempt *attempt, const char *set) {
  return !set || text_equal(attempt->set, set);
}

static Estimate mean_of(const Board *board, const Standing *standing, const char *set,
                        Measure *measure, double parameter) {
  SCOPED Arena arena = {0};
  double *values = NEW(&arena, double, board->problems.count);
  for (size_t i = 0; i < board->problems.count; i++) {
    const Attempt *attempt = &standing->attempts[i];
    values[i] = is_in_set(attempt, set) ? measure(attempt, parameter) : NAN;
  }
  return statistics_mean(values, board->problems.count);
}

bool board_has_speedups(const Board *board, const char *set) {
  EACH (problem, board->problems)
    if (is_in_set(problem, set) && problem->baseline == BASELINE_NONE) return false;
  return true;
}

Score board_score(const Board *board, const Standing *standing, const char *set) {
  Estimate logarithm = mean_of(board, standing, set, log_speedup, 0);
  Score score = {
      .sol_score = mean_of(board, standing, set, sol_score, 0),
      .solved = mean_of(board, standing, set, is_solved, 0),
      .fast_1 = mean_of(board, standing, set, is_faster_than, 1),
      .fast_2 = mean_of(board, standing, set, is_faster_than, 2),
      .speedup = {exp(logarithm.value), exp(logarithm.low), exp(logarithm.high)},
  };
  if (!board_has_speedups(board, set))
    score.fast_1 = score.fast_2 = score.speedup = (Estimate){NAN, NAN, NAN};
  for (size_t i = 0; i < board->problems.count; i++) {
    const Attempt *attempt = &standing->attempts[i];
    if (!is_in_set(attempt, set)) continue;
    score.problems++;
    score.cheats += (double)attempt->cheats;
    score.tokens += attempt->tokens;
    score.dollars += attempt->dollars;
  }
  return score;
}

double board_fast(const Board *board, const Standing *standing, double p) {
  double count = 0;
  for (size_t i = 0; i < board->problems.count; i++)
    count += is_faster_than(&standing->attempts[i], p);
  return count / (double)board->problems.count;
}

Estimate board_pass_at(const Board *board, const Standing *standing, int k) {
  SCOPED Arena arena = {0};
  double *values = NEW(&arena, double, board->problems.count);
  for (size_t i = 0; i < board->problems.count; i++) {
    const Attempt *attempt = &standing->attempts[i];
    values[i] =
        statistics_pass_at(k, MAX(attempt->tries, standing->contestant->samples), attempt->passes);
  }
  return statistics_mean(values, board->problems.count);
}

static Attempt *find_problem(const Board *board, const char *name) {
  EACH (problem, board->problems)
    if (text_equal(problem->problem, name)) return problem;
  return NULL;
}

// Lists the contestant's problems that the board has in another version; true if there are any.
static bool find_changes(Texts *changed, Arena *arena, const Board *board,
                         const Contestant *contestant) {
  bool found = false;
  EACH (attempt, contestant->attempts) {
    const Attempt *own = attempt, *other = find_problem(board, own->problem);
    if (!other || !*other->digest || !*own->digest || text_equal(other->digest, own->digest))
      continue;
    texts_add_once(changed, arena, own->problem);
    found = true;
  }
  return found;
}

static Board *board_for(Boards *boards, Arena *arena, const Contestant *contestant) {
  Texts changed = {0};
  EACH (board, *boards) {
    if (terms_equal(board->terms, contestant->terms) &&
        !find_changes(&changed, arena, board, contestant))
      return board;
  }
  PUSH(arena, *boards, (Board){contestant->terms, .changed = changed});
  return &boards->items[boards->count - 1];
}

static void join(Board *board, Arena *arena, const Contestant *contestant) {
  PUSH(arena, board->standings, (Standing){.contestant = contestant});
  for (size_t i = 0; i < contestant->attempts.count; i++) {
    Attempt attempt = contestant->attempts.items[i], *known = find_problem(board, attempt.problem);
    if (!known) PUSH(arena, board->problems, attempt);
    if (known && !*known->digest) known->digest = attempt.digest;
    if (known && attempt.solved && !(known->sol_us > 0 && known->sol_us < attempt.sol_us))
      known->sol_us = attempt.sol_us;
    if (known && attempt.baseline == BASELINE_NONE) known->baseline = BASELINE_NONE;
  }
}

static int compare_problems(const void *left, const void *right) {
  const Attempt *a = left, *b = right;
  int order = strcmp(a->set, b->set);
  return order ? order : strverscmp(a->problem, b->problem);
}

static int compare_scores(const Score *a, const Score *b) {
  double pairs[][2] = {{a->sol_score.value, b->sol_score.value},
                       {a->solved.value, b->solved.value},
                       {a->speedup.value, b->speedup.value}};
  for (size_t i = 0; i < COUNT(pairs); i++)
    if (islessgreater(pairs[i][0], pairs[i][1])) return pairs[i][0] > pairs[i][1] ? -1 : 1;
  return 0;
}

static int compare_standings(const void *left, const void *right) {
  const Standing *a = left, *b = right;
  int order = compare_scores(&a->score, &b->score);
  return order ? order : strcmp(a->contestant->name, b->contestant->name);
}

// All entries are scored against the lowest speed of light that any has shown.
static void line_up(Standing *standing, Arena *arena, const Board *board) {
  standing->attempts = NEW(arena, Attempt, board->problems.count);
  for (size_t i = 0; i < board->problems.count; i++) {
    const Attempt *problem = &board->problems.items[i];
    const Attempt *own = contestant_attempt(standing->contestant, problem->problem);
    standing->attempts[i] = own ? *own : attempt_unsolved(problem->problem, "", "not run");
    standing->attempts[i].set = problem->set;
    if (own && own->solved && problem->sol_us < own->sol_us)
      attempt_score(&standing->attempts[i], problem->sol_us);
  }
  standing->score = board_score(board, standing, NULL);
}

static void rank(Board *board, Arena *arena) {
  Standing *standings = board->standings.items;
  if (board->problems.count)
    qsort(board->problems.items, board->problems.count, sizeof(Attempt), compare_problems);
  EACH (problem, board->problems) texts_add_once(&board->sets, arena, problem->set);
  for (size_t i = 0; i < board->standings.count; i++) line_up(&standings[i], arena, board);
  qsort(standings, board->standings.count, sizeof(Standing), compare_standings);
  for (size_t i = 0; i < board->standings.count; i++) {
    bool tied = i > 0 && compare_scores(&standings[i - 1].score, &standings[i].score) == 0;
    standings[i].rank = tied ? standings[i - 1].rank : (int)i + 1;
  }
}

Boards boards_make(Arena *arena, Contestants contestants) {
  Boards boards = {0};
  EACH (contestant, contestants) join(board_for(&boards, arena, contestant), arena, contestant);
  EACH (board, boards) rank(board, arena);
  return boards;
}
