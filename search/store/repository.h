// repository.h: a run's git repository on disk, through libgit2.
#pragma once

#include <git2.h>

#include "base/error.h"
#include "base/str.h"

#define JOURNAL_REF "refs/heads/journal"
#define CANDIDATE_REFS "refs/tags/candidate/"

// A zeroed one with its two folders set is closed.
typedef struct {
  const char *folder, *git_folder; // the run's, and the repository's
  git_repository *git;
} Repository;

// Call it before any other use of libgit2.
void repository_start_library(void);

// Makes one with no commits, or finishes one that was half made, and opens it.
bool repository_create(Repository *repository, Error *err);

// Opens it, or opens it afresh: libgit2 holds on to the packs that it has seen, even deleted ones.
bool repository_open(Repository *repository, Error *err);
void repository_close(Repository *repository);

// Opens it, and finds the newest commit of the journal.
bool repository_find_journal(git_oid *out, Repository *repository, Error *err);

// The caller frees the object.
git_object *repository_read(Repository *repository, const git_oid *id, git_object_t type,
                            Error *err);

bool repository_set_ref(Repository *repository, const char *name, const git_oid *id, Error *err);

// Moves every ref into the file packed-refs.
bool repository_pack_refs(Repository *repository, Error *err);

// Writes these objects of `source` as one pack, and gives that pack's name.
bool repository_write_pack(git_oid *name, Repository *repository, git_repository *source,
                           const git_oid *ids, size_t count, Error *err);
void repository_remove_pack(const Repository *repository, const git_oid *name);

// Removes the locks and half-written files of a writer that was killed.
void repository_sweep(const Repository *repository);

// kernelite's own, dated now: the user may have no git identity. The caller frees it.
git_signature *repository_signature(void);

// Whether a write of libgit2 succeeded, by its status.
bool repository_wrote(const Repository *repository, int status, Error *err);

// Says that the run is damaged, and how. Returns false.
bool repository_damaged(const Repository *repository, const char *how, Error *err);
