#include "search/store/repository.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"

// libgit2 is never shut down: starting it reads every certificate, and a report opens many runs.
void repository_start_library(void) {
  if (git_libgit2_init() > 1) return;
  // The user's own git settings have no say in a run.
  static const git_config_level_t levels[] = {GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
                                              GIT_CONFIG_LEVEL_GLOBAL};
  for (size_t i = 0; i < COUNT(levels); i++)
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "");
  git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
  // New trees and commits are made in memory, apart from the older objects that they name.
  git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
  // By default it keeps objects cached and every pack mapped, however large the run.
  git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0);
  git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, 16 * MIB);
  git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)64);
}

static const char *git_message(void) {
  const git_error *error = git_error_last();
  return error ? error->message : "libgit2 gives no reason";
}

bool repository_wrote(const Repository *repository, int status, Error *err) {
  return status >= 0 || FAIL(err, ERROR_ENVIRONMENT, "cannot write to the run in %s: %s",
                             repository->folder, git_message());
}

bool repository_damaged(const Repository *repository, const char *how, Error *err) {
  return FAIL(err, ERROR_ENVIRONMENT,
              "the run in %s is damaged: %s. If it is a copy or a clone, make it again in an empty "
              "folder, with no --filter; otherwise `git fsck` may say more",
              repository->folder, how);
}

git_signature *repository_signature(void) {
  git_signature *signature = NULL;
  git_signature_new(&signature, "kernelite", "kernelite@localhost", time(NULL), 0);
  return must_allocate(signature);
}

void repository_close(Repository *repository) {
  git_repository_free(repository->git);
  repository->git = NULL;
}

// Opened as bare, it is not looked for in the folders above, and may belong to another user.
bool repository_open(Repository *repository, Error *err) {
  git_repository *git;
  if (git_repository_open_bare(&git, repository->git_folder) < 0)
    return repository_damaged(repository, git_message(), err);
  repository_close(repository);
  repository->git = git;
  return true;
}

bool repository_create(Repository *repository, Error *err) {
  git_config *config = NULL;
  git_reference *head = NULL;
  int status = git_repository_init(&repository->git, repository->git_folder, true);
  if (!status) status = git_repository_config(&config, repository->git);
  if (!status) status = git_config_set_bool(config, "core.bare", false);
  if (!status) status = git_config_set_int32(config, "gc.auto", 0);
  if (!status)
    status = git_reference_symbolic_create(&head, repository->git, "HEAD", JOURNAL_REF, true, NULL);
  git_reference_free(head);
  git_config_free(config);
  SCOPED Arena arena = {0};
  return repository_wrote(repository, status, err) &&
         file_write(path_join(&arena, repository->git_folder, "info/exclude"), str_of("*\n"), err);
}

// libgit2 has no call for the packed value of a ref that also has a file of its own.
static bool read_packed_journal(git_oid *out, const Repository *repository) {
  SCOPED Arena arena = {0};
  Error ignored;
  Str refs = {"", 0};
  file_read(&refs, &arena, path_join(&arena, repository->git_folder, "packed-refs"), GIB, &ignored);
  const char *name = strstr(refs.data, " " JOURNAL_REF "\n");
  return name && name - refs.data >= GIT_OID_HEXSZ &&
         git_oid_fromstr(out, name - GIT_OID_HEXSZ) == 0;
}

// Object stores and some archivers drop empty folders, and git does not open without this one.
static bool restore_refs_folder(const Repository *repository, Error *err) {
  SCOPED Arena arena = {0};
  return folder_create(path_join(&arena, repository->git_folder, "refs"), err);
}

static bool is_ahead(const Repository *repository, const git_oid *id, const git_oid *of) {
  return git_graph_descendant_of(repository->git, id, of) == 1;
}

// The branch alone may be behind. Where a run was copied over its older clone, the clone's file for
// the branch hides the newer packed value; and `git fetch` moves only the remote's branch.
bool repository_find_journal(git_oid *out, Repository *repository, Error *err) {
  git_oid packed, fetched;
  bool is_packed = read_packed_journal(&packed, repository);
  if ((is_packed && !restore_refs_folder(repository, err)) || !repository_open(repository, err))
    return false;
  bool is_fetched =
      git_reference_name_to_id(&fetched, repository->git, "refs/remotes/origin/journal") == 0;
  if (git_reference_name_to_id(out, repository->git, JOURNAL_REF) < 0) {
    if (!is_fetched) return repository_damaged(repository, git_message(), err);
    *out = fetched;
  }
  if (is_packed && is_ahead(repository, &packed, out)) *out = packed;
  if (is_packed && !git_oid_equal(out, &packed) && !git_repository_is_shallow(repository->git) &&
      git_graph_descendant_of(repository->git, out, &packed) == 0)
    return repository_damaged(repository, "it mixes two runs that went on apart", err);
  if (is_fetched && is_ahead(repository, &fetched, out)) *out = fetched;
  return true;
}

// A live run may replace a pack between libgit2's listing of the packs and its reading.
git_object *repository_read(Repository *repository, const git_oid *id, git_object_t type,
                            Error *err) {
  enum { TRIES = 3 };
  git_object *object;
  for (int tries = 1; git_object_lookup(&object, repository->git, id, type) < 0; tries++) {
    if (tries == TRIES) repository_damaged(repository, git_message(), err);
    if (tries == TRIES || !repository_open(repository, err)) return NULL;
  }
  return object;
}

// git_reference_create compares the name with that of every other ref, and a transaction does not.
bool repository_set_ref(Repository *repository, const char *name, const git_oid *id, Error *err) {
  git_signature *signature = repository_signature();
  git_transaction *transaction = NULL;
  int status = git_transaction_new(&transaction, repository->git);
  if (!status) status = git_transaction_lock_ref(transaction, name);
  if (!status) status = git_transaction_set_target(transaction, name, id, signature, NULL);
  if (!status) status = git_transaction_commit(transaction);
  git_transaction_free(transaction);
  git_signature_free(signature);
  return repository_wrote(repository, status, err);
}

bool repository_pack_refs(Repository *repository, Error *err) {
  git_refdb *refs = NULL;
  int status = git_repository_refdb(&refs, repository->git);
  if (!status) status = git_refdb_compress(refs);
  git_refdb_free(refs);
  return repository_wrote(repository, status, err);
}

bool repository_write_pack(git_oid *name, Repository *repository, git_repository *source,
                           const git_oid *ids, size_t count, Error *err) {
  SCOPED Arena arena = {0};
  const char *folder = path_join(&arena, repository->git_folder, "objects/pack");
  git_packbuilder *builder = NULL;
  int status = git_packbuilder_new(&builder, source);
  for (size_t i = 0; !status && i < count; i++)
    status = git_packbuilder_insert(builder, &ids[i], NULL);
  bool ok =
      folder_create(folder, err) &&
      repository_wrote(
          repository, status ? status : git_packbuilder_write(builder, folder, 0, NULL, NULL), err);
  if (ok) *name = *git_packbuilder_hash(builder);
  git_packbuilder_free(builder);
  return ok;
}

// git finds a pack by its index, so the index goes first.
void repository_remove_pack(const Repository *repository, const git_oid *name) {
  SCOPED Arena arena = {0};
  const char *stem =
      text_format(&arena, "%s/objects/pack/pack-%s", repository->git_folder, git_oid_tostr_s(name));
  unlink(text_format(&arena, "%s.idx", stem));
  unlink(text_format(&arena, "%s.pack", stem));
}

static bool lacks_partner(Arena *arena, const char *path, const char *ending, const char *partner) {
  int stem = (int)(strlen(path) - strlen(ending));
  return text_ends_with(path, ending) &&
         !file_exists(text_format(arena, "%.*s%s", stem, path, partner));
}

static bool is_leftover(Arena *arena, const char *path) {
  return text_ends_with(path, ".lock") || text_ends_with(path, ".partial") ||
         strstr(path_name(path), "_git2_") || lacks_partner(arena, path, ".pack", ".idx") ||
         lacks_partner(arena, path, ".idx", ".pack");
}

void repository_sweep(const Repository *repository) {
  static const char *const places[] = {"", "objects/pack", "refs/heads", CANDIDATE_REFS};
  SCOPED Arena arena = {0};
  for (size_t i = 0; i < COUNT(places); i++) {
    const char *folder = path_join(&arena, repository->git_folder, places[i]);
    Texts names;
    Error ignored;
    folder_list(&names, &arena, folder, &ignored);
    EACH_VALUE (name, names) {
      const char *path = path_join(&arena, folder, name);
      if (is_leftover(&arena, path)) unlink(path);
    }
  }
}
