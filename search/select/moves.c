#include "search/select/moves.h"

#include <math.h>

static const double ELSEWHERE = 0.5; // what a move from another cell says about this one
static const double WEAKEST_HINT = 0.15;

const char *cell_axis_name(int axis) {
  static const char *const names[CELL_AXES] = {"memory", "compute", "parallelism"};
  return names[axis];
}

static int *coordinate(Cell *cell, int axis) {
  int *coordinates[CELL_AXES] = {&cell->memory, &cell->compute, &cell->parallelism};
  return coordinates[axis];
}

int cell_level(Cell cell, int axis) {
  return *coordinate(&cell, axis);
}

static void add(MoveRecord *record, bool win, double gain) {
  record->tries++;
  record->wins += win;
  record->gain += gain;
}

void moves_record(Moves *moves, const Candidate *parent, const Candidate *child) {
  Cell from = parent->outcome.cell;
  bool win = outcome_beats(&child->outcome, parent);
  // One very slow child must not outweigh every other.
  double gain = fmax(-1, fmin(1, log(candidate_fitness(child) / candidate_fitness(parent))));
  for (int axis = 0; axis < CELL_AXES; axis++) {
    int level = cell_level(child->outcome.cell, axis);
    if (level == cell_level(from, axis)) continue;
    add(&moves->from[cell_index(from)][axis][level], win, gain);
    add(&moves->anywhere[axis][level], win, gain);
  }
}

static Hint weigh_move(const Moves *moves, const Archive *archive, Cell cell, int axis, int level) {
  const MoveRecord *here = &moves->from[cell_index(cell)][axis][level];
  const MoveRecord *anywhere = &moves->anywhere[axis][level];
  double tries = here->tries + ELSEWHERE * (anywhere->tries - here->tries);
  double wins = here->wins + ELSEWHERE * (anywhere->wins - here->wins);
  double gain = here->gain + ELSEWHERE * (anywhere->gain - here->gain);
  double record = (gain + 2 * wins - tries) / (tries + 1);

  bool one_up = level == cell_level(cell, axis) + 1;
  *coordinate(&cell, axis) = level;
  bool unexplored = one_up && !archive->elites[cell_index(cell)];

  Hint hint = {axis, level, HINT_UNEXPLORED, 0.4 * record + 0.2 * unexplored};
  if (record > 0 && anywhere->wins) hint.kind = here->wins ? HINT_PAID_HERE : HINT_PAID_ELSEWHERE;
  if (hint.kind == HINT_UNEXPLORED && !unexplored) hint.strength = 0;
  return hint;
}

static void keep_strongest(Hints *hints, Hint hint) {
  size_t rank = hints->count;
  if (hints->count < MAX_HINTS) hints->count++;
  for (; rank > 0 && hints->items[rank - 1].strength < hint.strength; rank--)
    if (rank < MAX_HINTS) hints->items[rank] = hints->items[rank - 1];
  if (rank < MAX_HINTS) hints->items[rank] = hint;
}

Hints moves_hints(const Moves *moves, const Archive *archive, Cell cell) {
  Hints hints = {0};
  for (int axis = 0; axis < CELL_AXES; axis++)
    for (int level = 0; level < CELL_LEVELS; level++) {
      if (level == cell_level(cell, axis)) continue;
      Hint hint = weigh_move(moves, archive, cell, axis, level);
      if (hint.strength >= WEAKEST_HINT) keep_strongest(&hints, hint);
    }
  return hints;
}
