// fingerprints.h: the candidates so far, by their fingerprints. A zeroed table is empty.
#pragma once

#include "search/candidate.h"

typedef struct {
  struct FingerprintSlot *slots;
  size_t count, capacity;
} Fingerprints;

// The first candidate that was added with this fingerprint, or NULL.
const Candidate *fingerprints_find(const Fingerprints *table, const char *fingerprint);

void fingerprints_add(Fingerprints *table, Arena *arena, const char *fingerprint,
                      const Candidate *candidate);
