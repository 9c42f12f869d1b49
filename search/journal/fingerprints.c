#include "search/journal/fingerprints.h"

#include "base/hash.h"

typedef struct FingerprintSlot {
  const char *fingerprint; // NULL in a free slot
  const Candidate *candidate;
  uint64_t hash;
} FingerprintSlot;

// The slot that holds the fingerprint, or the free one where it belongs.
static FingerprintSlot *find_slot(const Fingerprints *table, const char *fingerprint,
                                  uint64_t hash) {
  for (size_t i = hash;; i++) {
    FingerprintSlot *slot = &table->slots[i % table->capacity];
    if (!slot->fingerprint || text_equal(slot->fingerprint, fingerprint)) return slot;
  }
}

const Candidate *fingerprints_find(const Fingerprints *table, const char *fingerprint) {
  if (!table->count) return NULL;
  return find_slot(table, fingerprint, hash_u64(str_of(fingerprint)))->candidate;
}

static void grow(Fingerprints *table, Arena *arena) {
  Fingerprints old = *table;
  table->capacity = MAX(64, 2 * old.capacity);
  table->slots = NEW(arena, FingerprintSlot, table->capacity);
  for (const FingerprintSlot *slot = old.slots; old.count; slot++) {
    if (!slot->fingerprint) continue;
    *find_slot(table, slot->fingerprint, slot->hash) = *slot;
    old.count--;
  }
}

void fingerprints_add(Fingerprints *table, Arena *arena, const char *fingerprint,
                      const Candidate *candidate) {
  if (2 * table->count >= table->capacity) grow(table, arena);
  uint64_t hash = hash_u64(str_of(fingerprint));
  FingerprintSlot *slot = find_slot(table, fingerprint, hash);
  if (slot->fingerprint) return;
  *slot = (FingerprintSlot){text_copy(arena, fingerprint), candidate, hash};
  table->count++;
}
