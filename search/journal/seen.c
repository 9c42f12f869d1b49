#include "search/journal/seen.h"

#include "base/hash.h"

typedef struct Sighting {
  const char *fingerprint; // NULL in a free slot
  const Candidate *candidate;
  uint64_t hash;
} Sighting;

// The slot that holds the fingerprint, or the free one where it belongs.
static Sighting *find_slot(const Seen *seen, const char *fingerprint, uint64_t hash) {
  for (size_t i = hash;; i++) {
    Sighting *slot = &seen->slots[i % seen->capacity];
    if (!slot->fingerprint || text_equal(slot->fingerprint, fingerprint)) return slot;
  }
}

const Candidate *seen_find(const Seen *seen, const char *fingerprint) {
  if (!seen->count) return NULL;
  return find_slot(seen, fingerprint, hash_u64(str_of(fingerprint)))->candidate;
}

static void grow(Seen *seen, Arena *arena) {
  Seen old = *seen;
  seen->capacity = MAX(64, 2 * old.capacity);
  seen->slots = NEW(arena, Sighting, seen->capacity);
  for (const Sighting *slot = old.slots; old.count; slot++) {
    if (!slot->fingerprint) continue;
    *find_slot(seen, slot->fingerprint, slot->hash) = *slot;
    old.count--;
  }
}

void seen_add(Seen *seen, Arena *arena, const char *fingerprint, const Candidate *candidate) {
  if (2 * seen->count >= seen->capacity) grow(seen, arena);
  uint64_t hash = hash_u64(str_of(fingerprint));
  Sighting *slot = find_slot(seen, fingerprint, hash);
  if (slot->fingerprint) return;
  *slot = (Sighting){text_copy(arena, fingerprint), candidate, hash};
  seen->count++;
}
