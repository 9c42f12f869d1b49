#include "search/select/archive.h"

ArchivePlacement archive_offer(Archive *archive, const Candidate *candidate) {
  const Candidate **elite = &archive->elites[cell_index(candidate->outcome.cell)];
  if (!outcome_beats(&candidate->outcome, *elite)) return PLACEMENT_NONE;
  ArchivePlacement placement = *elite ? PLACEMENT_REPLACED : PLACEMENT_FILLED;
  *elite = candidate;
  return placement;
}

size_t archive_rank(const Candidate *out[CELL_COUNT], const Archive *archive) {
  size_t count = 0;
  for (int cell = 0; cell < CELL_COUNT; cell++) {
    const Candidate *elite = archive->elites[cell];
    if (!elite) continue;
    size_t rank = count++;
    for (; rank > 0 && candidate_fitness(out[rank - 1]) < candidate_fitness(elite); rank--)
      out[rank] = out[rank - 1];
    out[rank] = elite;
  }
  return count;
}

int archive_size(const Archive *archive) {
  int size = 0;
  for (int cell = 0; cell < CELL_COUNT; cell++) size += archive->elites[cell] != NULL;
  return size;
}
