// landscape.h: a made-up space of kernels with deceptive optima, and a made-up model that walks it.
//
// A kernel is a design: a cell, some polish, a set of tricks and one tunable. Three things deceive:
//
//   - Elaborate cells have higher ceilings, but start far below them, and moving loses the polish.
//   - The deep trick costs speed until it is finished in a second step, and stays in the same cell.
//   - Some tricks do harm, and some cells are worse than they look.
//
// The model knows none of this. It has only the prompt, and makes mistakes.
#pragma once

#include "search/candidate.h"
#include "tests/doubles/services/fake_services.h"

enum { AXES = 3, MAX_POLISH = 3, TRICKS = 6, DEEP_STEPS = 2 };

typedef struct {
  int levels[AXES];
  int polish;
  int tricks; // a bit for each
  int deep;   // steps taken of the deep trick
  int buggy;
} Design;

typedef struct {
  double ceilings[CELL_LEVELS][CELL_LEVELS][CELL_LEVELS];
  int best_tile[CELL_LEVELS]; // by the first level
  double trick_factors[TRICKS];
  Rng model_rng;
  long runs; // of the judge, in full
} Landscape;

Landscape landscape_draw(uint64_t seed);

// The speedup of the best kernel that there is.
double landscape_summit(const Landscape *landscape);

// Reads the next design after `*cursor` and moves past it. False if there is none.
bool design_read(Design *out, const char **cursor);
const char *design_source(Arena *arena, const Design *design, int tile);

// The default of the first tunable in `text`, or 1.
int design_tile(const char *text);

// Their context is a Landscape.
FakeJudge landscape_judge;
FakeModel landscape_model;
