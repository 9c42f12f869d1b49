// store.h: a run as a git repository. It keeps events and candidates, and knows what neither mean.
//
// The branch `journal` holds the events in order. Each candidate is a commit, tagged with its id,
// whose parents are the candidates that it came from. docs/run-format.md has the details.
//
// Writes gather in memory, where reads of texts see them, until store_flush. A crash
// keeps all of a flush or none of it.
#pragma once

#include "base/json.h"

enum { STORE_FORMAT = 1 };

typedef struct Store Store;

typedef enum {
  STORE_READ, // takes no lock, and sees a live run as it was when opened
  STORE_WRITE // makes the run if `folder` is missing or empty, and refuses a second writer
} StoreMode;

// A folder that holds anything but a run is an input error, and is left as it was.
Store *store_open(const char *folder, StoreMode mode, Error *err);

// Drops what was not flushed. NULL is fine.
void store_close(Store *store);

// Whether store_open would find a run there.
bool store_exists(const char *folder);

// A batch is a folder of runs with a manifest, of the whole batch or of a shard.
bool store_is_batch(const char *folder);
bool store_is_manifest(const char *file_name);

// Whether a folder above `folder` is the work tree of another repository.
bool store_is_nested(const char *folder);

// Puts everything written so far on disk, durably. Call it before acting on a reply that was paid
// for, and before waiting, even with nothing new: git's own view catches up here, every few
// seconds, and at store_close. After a failure the store takes no more.
bool store_flush(Store *store, Error *err);

// The journal.

// `event` is an object.
void store_append(Store *store, const cJSON *event);

// The event lasts for the call alone. Failing ends the replay.
typedef bool StoreVisitor(void *context, const cJSON *event, Error *err);

// Goes through the flushed events in order.
bool store_replay(Store *store, StoreVisitor *visit, void *context, Error *err);

// Long texts. An event names one by its key, which keeps replays quick. A candidate's file with
// the same content takes no more room.

typedef struct {
  char hex[41];
} StoreKey;

StoreKey store_key_of(Str text);
StoreKey store_put_text(Store *store, const char *text);
char *store_get_text(Arena *arena, Store *store, const char *key, Error *err);

// Candidates.

typedef struct {
  const char *name;    // with no slash
  const StoreKey *key; // of a text that was put before; an empty key leaves the file out
} StoreFile;

typedef struct {
  int64_t id;
  const char *summary; // the commit's message
  const int64_t *parents;
  size_t parent_count;
  const StoreFile *files;
  size_t file_count;
} StoreCandidate;

// A parent that has no commit is left out. Committing an id again moves its tag.
void store_commit(Store *store, const StoreCandidate *candidate);

// A clone made with --single-branch or --no-tags has the journal, but no candidate's commit.
bool store_has_commit(Store *store, int64_t id);
