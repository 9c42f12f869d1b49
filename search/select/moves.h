// moves.h: what came of taking a kernel from one cell to another. A zeroed Moves knows nothing.
#pragma once

#include "search/select/archive.h"

enum { CELL_AXES = 3, MAX_HINTS = 3 };

typedef struct {
  int tries, wins;
  double gain; // the sum of the logarithms of child's speedup over parent's
} MoveRecord;

// A move sets one coordinate of the cell to another level.
typedef struct {
  MoveRecord from[CELL_COUNT][CELL_AXES][CELL_LEVELS];
  MoveRecord anywhere[CELL_AXES][CELL_LEVELS];
} Moves;

typedef enum { HINT_PAID_HERE, HINT_PAID_ELSEWHERE, HINT_UNEXPLORED } HintKind;

typedef struct {
  int axis, level;
  HintKind kind;
  double strength; // above 0, at most 1
} Hint;

typedef struct {
  Hint items[MAX_HINTS]; // the strongest first
  size_t count;
} Hints;

// "memory", "compute" or "parallelism".
const char *cell_axis_name(int axis);
int cell_level(Cell cell, int axis);

// Both must work.
void moves_record(Moves *moves, const Candidate *parent, const Candidate *child);

// The moves from `cell` that have paid, or that lead where `archive` is empty.
Hints moves_hints(const Moves *moves, const Archive *archive, Cell cell);
