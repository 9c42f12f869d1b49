// archive.h: the best kernel of each kind found so far. A zeroed Archive is empty.
#pragma once

#include "search/candidate.h"

typedef struct {
  const Candidate *elites[CELL_COUNT]; // by cell_index; NULL where the cell is empty
} Archive;

typedef enum { PLACEMENT_NONE, PLACEMENT_FILLED, PLACEMENT_REPLACED } ArchivePlacement;

// Keeps `candidate` if it beats the elite of its cell, as outcome_beats has it.
// The archive borrows the candidate, which must outlive it.
ArchivePlacement archive_offer(Archive *archive, const Candidate *candidate);

// Lists the elites, the fastest first, and returns their number.
size_t archive_rank(const Candidate *out[CELL_COUNT], const Archive *archive);

// How many cells are filled.
int archive_size(const Archive *archive);
