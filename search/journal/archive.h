// archive.h: the best kernel of each kind found so far. A zeroed Archive is empty.
#pragma once

#include "search/journal/candidate.h"

typedef struct {
  const Candidate *elites[CELL_COUNT]; // by cell_index; NULL where the cell is empty
} Archive;

typedef enum { PLACEMENT_NONE, PLACEMENT_FILLED, PLACEMENT_REPLACED } Placement;

// Keeps `candidate` if it works, and its cell is empty or it beats the elite by more than the
// timing noise. The archive borrows the candidate, which must outlive it.
Placement archive_offer(Archive *archive, const Candidate *candidate);

// Empties its cell, if it is the elite there.
void archive_remove(Archive *archive, const Candidate *candidate);

// Lists the elites, the fastest first, and returns their number.
size_t archive_rank(const Candidate *out[CELL_COUNT], const Archive *archive);

// How many cells are filled.
int archive_size(const Archive *archive);
