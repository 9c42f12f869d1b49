// board.h: the contestants that may be ranked together, and their scores.
#pragma once

#include "base/arena.h"
#include "cmd/report/contestant.h"

// A mean, with its 95% interval.
typedef struct {
  double value, low, high;
} Estimate;

// Of the values that are not NaN; NaN if there are none. The interval is by percentile bootstrap,
// the same every time for the same values, and NaN for fewer than two.
Estimate statistics_mean(const double *values, size_t count);

// The chance that `k` of the `samples`, drawn without replacement, include one of the `passes`.
double statistics_pass_at(int64_t k, int64_t samples, int64_t passes);

// Each is a mean over problems, where one that is unsolved counts as 0.
typedef struct {
  Estimate sol_score, solved, fast_1, fast_2;
  Estimate speedup; // but this geometric mean is over the solved alone
  double problems, cheats, tokens, dollars;
} Score;

typedef struct {
  const Contestant *contestant;
  Attempt *attempts; // one for each of the board's problems
  Score score;
  int rank; // from 1; equal scores share one
} Standing;

typedef struct {
  Terms terms;
  VEC(Attempt) problems; // all that any of its contestants tried, sorted by set and name
  Texts sets;
  VEC(Standing) standings; // the best first
  Texts changed; // the problems that an earlier board on the same terms has in another version
} Board;

typedef VEC(Board) Boards;

// The boards borrow the contestants.
Boards boards_make(Arena *arena, Contestants contestants);

// False if some problem was solved with no baseline: then speedups and fast_p are not known.
bool board_has_speedups(const Board *board, const char *set);

// Over one set's problems, or over all if `set` is NULL.
Score board_score(const Board *board, const Standing *standing, const char *set);

// fast_p: the share of the problems solved with a speedup above `p`.
double board_fast(const Board *board, const Standing *standing, double p);

// pass@k, where a sample that never came counts as a failure.
Estimate board_pass_at(const Board *board, const Standing *standing, int k);
