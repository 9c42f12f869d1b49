// seen.h: the candidates so far, by their fingerprints. A zeroed Seen is empty.
#pragma once

#include "search/journal/candidate.h"

typedef struct {
  struct Sighting *slots;
  size_t count, capacity;
} Seen;

// The first candidate that was added with this fingerprint, or NULL.
const Candidate *seen_find(const Seen *seen, const char *fingerprint);

void seen_add(Seen *seen, Arena *arena, const char *fingerprint, const Candidate *candidate);
