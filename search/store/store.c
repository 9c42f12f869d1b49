// Each write takes three steps. It is staged, as a record and as libgit2's objects in memory. At
// the next flush the record is appended to the write-ahead log. Then all that has gathered is
// published: git gets a pack, the candidates' tags and one journal commit, and the write-ahead log
// is emptied.
#include "search/store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <git2/sys/commit.h>
#include <git2/sys/mempack.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/unicode.h"
#include "search/store/repository.h"
#include "search/store/wal.h"

// The start of each journal commit's message; the format's number follows.
#define JOURNAL_SUBJECT "kernelite journal "

// A new repository is made under this name and then renamed to .git, so it is whole or absent.
#define NEW_REPOSITORY ".kernelite-new"

// In the repository. The writer's lock is on this file, and ends with the writer's process.
#define WAL_FILE "kernelite-tail"

static const double SECONDS_BETWEEN_PUBLICATIONS = 5;

// The small packs of the latest publications are merged once they hold this much, and at the end.
enum { FULL_PACK = 2 * MIB };

typedef VEC(git_oid) ObjectIds;

typedef struct {
  const char *name;
  git_oid commit;
} Tag;

// What the next publication will hold.
typedef struct {
  Arena arena;
  Texts events;
  size_t events_flushed;
  ObjectIds texts;
  VEC(Tag) tags;
} Unpublished;

// The objects that are in no merged pack yet.
typedef struct {
  Arena arena;
  ObjectIds ids;
  size_t published, bytes; // how many of them the small packs hold; the size of all
  ObjectIds small_packs;
} Unmerged;

struct Store {
  Arena arena;
  Repository repository;
  git_oid journal; // the newest commit of it that git holds

  // A repository in memory alone. In the one on disk, libgit2 would list the packs at each write.
  git_repository *staging;
  git_odb *staged_objects;
  git_odb_backend *memory;
  Unmerged unmerged;
  Unpublished unpublished;

  Arena unflushed_arena;
  Buffer unflushed; // records
  int wal_fd;       // -1 for a reader
  size_t wal_size;
  double published_at;
  bool failed;
  Error failure;
};

// ---- staging

// Takes libgit2's status. The next flush reports the first failure.
static bool staged(Store *store, int status) {
  store->failed = store->failed || !repository_wrote(&store->repository, status, &store->failure);
  return status >= 0;
}

static void index_record(Store *store, Record record) {
  Unpublished *next = &store->unpublished;
  switch (record.kind) {
  case RECORD_OBJECT:
    PUSH(&store->unmerged.arena, store->unmerged.ids, record.id);
    store->unmerged.bytes += record.data.size;
    break;
  case RECORD_TEXT: PUSH(&next->arena, next->texts, record.id); break;
  case RECORD_CANDIDATE:
    PUSH(&next->arena, next->tags,
         (Tag){text_format(&next->arena, CANDIDATE_REFS "%.*s", STR_ARG(record.data)), record.id});
    break;
  case RECORD_EVENT: PUSH(&next->arena, next->events, str_copy(&next->arena, record.data)); break;
  }
}

static void add_record(Store *store, Record record) {
  store->unflushed.arena = &store->unflushed_arena;
  wal_put_record(&store->unflushed, record);
  index_record(store, record);
}

static Str content_of(git_odb_object *object) {
  return (Str){git_odb_object_data(object), git_odb_object_size(object)};
}

static void record_object(Store *store, const git_oid *id) {
  git_odb_object *object;
  if (!staged(store, git_odb_read(&object, store->staged_objects, id))) return;
  add_record(store, (Record){RECORD_OBJECT, *id, content_of(object), git_odb_object_type(object)});
  git_odb_object_free(object);
}

static git_treebuilder *begin_tree(Store *store) {
  git_treebuilder *builder = NULL;
  git_treebuilder_new(&builder, store->staging, NULL);
  return must_allocate(builder);
}

static void add_to_tree(Store *store, git_treebuilder *builder, const char *name, git_oid blob) {
  staged(store, git_treebuilder_insert(NULL, builder, name, &blob, GIT_FILEMODE_BLOB));
}

typedef struct {
  git_oid tree, commit;
} StagedCommit;

// Frees the builder.
static StagedCommit stage_commit(Store *store, git_treebuilder *builder, const char *message,
                                 const git_oid **parents, size_t parent_count) {
  StagedCommit ids = {0};
  git_signature *signature = repository_signature();
  if (staged(store, git_treebuilder_write(&ids.tree, builder)))
    staged(store,
           git_commit_create_from_ids(&ids.commit, store->staging, NULL, signature, signature, NULL,
                                      message, &ids.tree, parent_count, parents));
  git_signature_free(signature);
  git_treebuilder_free(builder);
  return ids;
}

// ---- publishing

// The events are its message. Its tree lists their texts, or `git gc` would drop those.
static git_oid stage_journal_commit(Store *store) {
  Unpublished *next = &store->unpublished;
  git_treebuilder *builder = begin_tree(store);
  EACH (text, next->texts) add_to_tree(store, builder, git_oid_tostr_s(text), *text);
  const char *message = text_format(&next->arena, JOURNAL_SUBJECT "%d\n\n%s\n", STORE_FORMAT,
                                    texts_join(&next->arena, next->events, "\n"));
  const git_oid *parent = &store->journal;
  StagedCommit ids = stage_commit(store, builder, message, &parent, !git_oid_is_zero(parent));
  PUSH(&store->unmerged.arena, store->unmerged.ids, ids.tree);
  PUSH(&store->unmerged.arena, store->unmerged.ids, ids.commit);
  return ids.commit;
}

static bool write_pack(Store *store, bool merge, Error *err) {
  Unmerged *unmerged = &store->unmerged;
  size_t first = merge ? 0 : unmerged->published;
  git_oid name;
  if (!repository_write_pack(&name, &store->repository, store->staging, unmerged->ids.items + first,
                             unmerged->ids.count - first, err))
    return false;
  if (!merge) {
    PUSH(&unmerged->arena, unmerged->small_packs, name);
    unmerged->published = unmerged->ids.count;
    return true;
  }
  EACH (small_pack, unmerged->small_packs)
    if (!git_oid_equal(&name, small_pack)) repository_remove_pack(&store->repository, small_pack);
  arena_free(&unmerged->arena);
  *unmerged = (Unmerged){0};
  git_mempack_reset(store->memory);
  return repository_open(&store->repository, err);
}

static bool cannot_write(const Store *store, Error *err) {
  return FAIL_ERRNO(err, "cannot write to the run in %s", store->repository.folder);
}

// The journal's branch moves last. Until then the write-ahead log counts, and a crash repeats all
// this.
static bool publish(Store *store, bool merge, Error *err) {
  Repository *repository = &store->repository;
  Unpublished *next = &store->unpublished;
  bool is_first = git_oid_is_zero(&store->journal);
  git_oid journal = store->wal_size || is_first ? stage_journal_commit(store) : store->journal;
  if (store->failed) *err = store->failure;
  bool ok = !store->failed && write_pack(store, merge, err);
  for (size_t i = 0; ok && i < next->tags.count; i++)
    ok = repository_set_ref(repository, next->tags.items[i].name, &next->tags.items[i].commit, err);
  if (!ok || (merge && !repository_pack_refs(repository, err)) ||
      !repository_set_ref(repository, JOURNAL_REF, &journal, err))
    return false;
  store->journal = journal;
  arena_free(&next->arena);
  *next = (Unpublished){0};
  store->published_at = clock_now();
  store->wal_size = 0;
  return ftruncate(store->wal_fd, 0) == 0 || cannot_write(store, err);
}

static bool flush(Store *store, Error *err) {
  Str records = {store->unflushed.data, store->unflushed.size};
  if (store->wal_fd < 0)
    return !records.size ||
           FAIL(err, ERROR_INPUT, "%s is open for reading", store->repository.folder);
  if (records.size && !wal_append(store->wal_fd, &store->wal_size, records, &store->journal))
    return cannot_write(store, err);
  arena_free(&store->unflushed_arena);
  store->unflushed = (Buffer){0};
  store->unpublished.events_flushed = store->unpublished.events.count;
  bool is_full = store->unmerged.bytes >= FULL_PACK;
  bool is_due = is_full || clock_now() >= store->published_at + SECONDS_BETWEEN_PUBLICATIONS;
  return !store->wal_size || !is_due || publish(store, is_full, err);
}

bool store_flush(Store *store, Error *err) {
  store->failed = store->failed || !flush(store, &store->failure);
  if (store->failed) *err = store->failure;
  return !store->failed;
}

// ---- the journal

void store_append(Store *store, const cJSON *event) {
  SCOPED Arena arena = {0};
  add_record(store, (Record){RECORD_EVENT, .data = str_of(json_print(&arena, event))});
}

// Gives the commit's message, and replaces `id` with its parent's, or with zeros.
static const char *step_back(Arena *arena, Store *store, git_oid *id, Error *err) {
  git_commit *commit =
      (git_commit *)repository_read(&store->repository, id, GIT_OBJECT_COMMIT, err);
  if (!commit) return NULL;
  const char *message = text_copy(arena, git_commit_message_raw(commit));
  *id = git_commit_parentcount(commit) ? *git_commit_parent_id(commit, 0) : (git_oid){{0}};
  git_commit_free(commit);
  return message;
}

static bool visit_events(Store *store, Str lines, StoreVisitor *visit, void *context, Error *err) {
  bool ok = true;
  for (Str line; ok && str_split(&line, &lines, '\n');) {
    if (!line.size || text_starts_with(line.data, JOURNAL_SUBJECT)) continue;
    SCOPED Arena arena = {0};
    const cJSON *event = json_parse(&arena, (Source){"journal", str_copy(&arena, line)}, err);
    ok = event ? visit(context, event, err)
               : repository_damaged(&store->repository, text_copy(&arena, err->message), err);
  }
  return ok;
}

bool store_replay(Store *store, StoreVisitor *visit, void *context, Error *err) {
  Arena arena = {0};
  Texts messages = {0}; // the newest first
  bool ok = true;
  for (git_oid id = store->journal; ok && !git_oid_is_zero(&id);) {
    const char *message = step_back(&arena, store, &id, err);
    PUSH(&arena, messages, message);
    ok = message;
  }
  for (size_t i = messages.count; ok && i-- > 0;)
    ok = visit_events(store, str_of(messages.items[i]), visit, context, err);
  arena_free(&arena);
  const Unpublished *next = &store->unpublished;
  for (size_t i = 0; ok && i < next->events_flushed; i++)
    ok = visit_events(store, str_of(next->events.items[i]), visit, context, err);
  return ok;
}

// ---- texts

static StoreKey key_of(const git_oid *id) {
  StoreKey key;
  git_oid_tostr(key.hex, sizeof key.hex, id);
  return key;
}

static git_oid blob_id(Str text) {
  git_oid id = {0};
  git_odb_hash(&id, text.data, text.size, GIT_OBJECT_BLOB);
  return id;
}

StoreKey store_key_of(Str text) {
  git_oid id = blob_id(text);
  return key_of(&id);
}

StoreKey store_put_text(Store *store, const char *text) {
  Str content = str_of(text);
  git_oid id = blob_id(content);
  if (!git_odb_exists(store->staged_objects, &id) &&
      staged(store, git_odb_write(&id, store->staged_objects, text, content.size, GIT_OBJECT_BLOB)))
    add_record(store, (Record){RECORD_OBJECT, id, content, GIT_OBJECT_BLOB});
  add_record(store, (Record){.kind = RECORD_TEXT, .id = id});
  return key_of(&id);
}

char *store_get_text(Arena *arena, Store *store, const char *key, Error *err) {
  git_oid id;
  git_blob *blob = NULL;
  if (strlen(key) != GIT_OID_HEXSZ || git_oid_fromstr(&id, key) < 0)
    repository_damaged(&store->repository, "an event names a text by something that is no key",
                       err);
  else if (git_blob_lookup(&blob, store->staging, &id) < 0)
    blob = (git_blob *)repository_read(&store->repository, &id, GIT_OBJECT_BLOB, err);
  char *text = blob ? arena_copy(arena, git_blob_rawcontent(blob), git_blob_rawsize(blob)) : NULL;
  git_blob_free(blob);
  return text;
}

// ---- candidates

static bool find_commit(git_oid *out, Store *store, int64_t id) {
  char name[64];
  snprintf(name, sizeof name, CANDIDATE_REFS "%" PRId64, id);
  for (size_t i = store->unpublished.tags.count; i-- > 0;) {
    *out = store->unpublished.tags.items[i].commit;
    if (text_equal(store->unpublished.tags.items[i].name, name)) return true;
  }
  return git_reference_name_to_id(out, store->repository.git, name) == 0;
}

bool store_has_commit(Store *store, int64_t id) {
  git_oid commit;
  return find_commit(&commit, store, id);
}

void store_commit(Store *store, const StoreCandidate *candidate) {
  SCOPED Arena arena = {0};
  VEC(const git_oid *) parents = {0};
  for (size_t i = 0; i < candidate->parent_count; i++) {
    git_oid *parent = NEW(&arena, git_oid, 1);
    bool repeats = i && candidate->parents[i] == candidate->parents[i - 1];
    if (!repeats && find_commit(parent, store, candidate->parents[i]))
      PUSH(&arena, parents, parent);
  }
  git_treebuilder *builder = begin_tree(store);
  for (const StoreFile *file = candidate->files; file < candidate->files + candidate->file_count;
       file++) {
    git_oid blob;
    if (*file->key->hex && git_oid_fromstr(&blob, file->key->hex) == 0)
      add_to_tree(store, builder, file->name, blob);
  }
  // git log prints a message as it is, and it may quote a model.
  const char *message = text_format(&arena, "%s\n", unicode_printable(&arena, candidate->summary));
  StagedCommit ids = stage_commit(store, builder, message, parents.items, parents.count);
  record_object(store, &ids.tree);
  record_object(store, &ids.commit);
  Str number = str_of(text_format(&arena, "%" PRId64, candidate->id));
  add_record(store, (Record){RECORD_CANDIDATE, ids.commit, .data = number});
}

// ---- opening and closing

static Store *new_store(const char *folder) {
  repository_start_library();
  Arena arena = {0};
  Store *store = NEW(&arena, Store, 1);
  store->repository.folder = text_copy(&arena, folder);
  store->repository.git_folder = path_join(&arena, folder, ".git");
  store->wal_fd = -1;
  store->arena = arena;
  bool made = git_odb_new(&store->staged_objects) == 0 && git_mempack_new(&store->memory) == 0 &&
              git_odb_add_backend(store->staged_objects, store->memory, 1) == 0 &&
              git_repository_wrap_odb(&store->staging, store->staged_objects) == 0;
  return must_allocate(made ? store : NULL);
}

static void free_store(Store *store) {
  if (store->wal_fd >= 0) close(store->wal_fd);
  repository_close(&store->repository);
  git_repository_free(store->staging);
  git_odb_free(store->staged_objects);
  arena_free(&store->unmerged.arena);
  arena_free(&store->unpublished.arena);
  arena_free(&store->unflushed_arena);
  arena_free(&store->arena);
}

static const char *wal_path(Store *store) {
  return path_join(&store->arena, store->repository.git_folder, WAL_FILE);
}

// The format that the journal names, 0 if it is no journal of ours, or -1 on failure.
static long read_format(Store *store, Error *err) {
  if (!repository_find_journal(&store->journal, &store->repository, err)) return -1;
  SCOPED Arena arena = {0};
  git_oid id = store->journal;
  const char *message = step_back(&arena, store, &id, err);
  long format = message ? 0 : -1;
  if (message && text_starts_with(message, JOURNAL_SUBJECT))
    format = strtol(message + strlen(JOURNAL_SUBJECT), NULL, 10);
  return format;
}

// A clone of a run has no tail, and a damaged run may have no journal.
static bool holds_run(Store *store) {
  Error ignored;
  return file_exists(wal_path(store)) || read_format(store, &ignored) > 0;
}

bool store_exists(const char *folder) {
  Store *store = new_store(folder);
  bool exists = holds_run(store);
  free_store(store);
  return exists;
}

bool store_is_manifest(const char *file_name) {
  return text_equal(file_name, "batch.json") ||
         fnmatch("batch.[1-9]*-of-*[0-9].json", file_name, 0) == 0;
}

bool store_is_batch(const char *folder) {
  SCOPED Arena arena = {0};
  Texts names;
  Error ignored;
  if (!folder_list(&names, &arena, folder, &ignored)) return false;
  EACH_VALUE (name, names)
    if (store_is_manifest(name)) return true;
  return false;
}

bool store_is_nested(const char *folder) {
  SCOPED Arena arena = {0};
  char path[PATH_MAX] = "";
  bool nested = false;
  for (char *slash = realpath(folder, path); slash && !nested && (slash = strrchr(path, '/'));) {
    *slash = '\0';
    nested = file_exists(path_join(&arena, path, ".git"));
  }
  return nested;
}

static bool open_journal(Store *store, Error *err) {
  const char *folder = store->repository.folder;
  long format = read_format(store, err);
  if (format < 0) return false;
  if (format == 0)
    return repository_damaged(&store->repository, "its journal ends in someone else's commit", err);
  if (format > STORE_FORMAT)
    return FAIL(
        err, ERROR_INPUT,
        "the run in %s has format %ld, and this kernelite reads up to format %d: upgrade it",
        folder, format, STORE_FORMAT);
  return !git_repository_is_shallow(store->repository.git) ||
         FAIL(err, ERROR_INPUT,
              "the run in %s is a shallow clone, which lacks the start of its journal: run `git "
              "fetch --unshallow --tags` there",
              folder);
}

static void stage_wal(Store *store, Arena *arena, Str wal) {
  Str rest = wal;
  for (Str records; wal_take_frame(&records, &rest, &store->journal);)
    for (Record record; wal_take_record(&record, arena, &records); index_record(store, record))
      if (record.kind == RECORD_OBJECT)
        staged(store, git_odb_write(&record.id, store->staged_objects, record.data.data,
                                    record.data.size, record.type));
  store->unpublished.events_flushed = store->unpublished.events.count;
  store->wal_size = wal.size - rest.size;
}

// The write-ahead log is read first: if a live run publishes meanwhile, the journal then has all
// that it held.
static bool load(Store *store, Error *err) {
  SCOPED Arena arena = {0};
  const char *path = wal_path(store);
  Str wal = {0};
  bool ok =
      (!file_exists(path) || file_read(&wal, &arena, path, GIB, err)) && open_journal(store, err);
  if (ok) stage_wal(store, &arena, wal);
  return ok;
}

// A writer that was just killed takes a moment to let go, and so does a child that it was starting.
static bool lock_wal(Store *store, Error *err) {
  enum { TRIES = 25, MICROSECONDS_BETWEEN = 10000 };
  const char *folder = store->repository.folder;
  store->wal_fd = open(wal_path(store), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  for (int tries = 1; store->wal_fd < 0 || flock(store->wal_fd, LOCK_EX | LOCK_NB) != 0; tries++) {
    if (errno != EWOULDBLOCK) return FAIL_ERRNO(err, "cannot lock the run in %s", folder);
    if (tries == TRIES)
      return FAIL(err, ERROR_INPUT,
                  "%s is in use by another kernelite process: wait for it, or choose another --out",
                  folder);
    usleep(MICROSECONDS_BETWEEN);
  }
  repository_sweep(&store->repository);
  return true;
}

static bool resume(Store *store, Error *err) {
  if (!lock_wal(store, err) || !load(store, err)) return false;
  if (ftruncate(store->wal_fd, (off_t)store->wal_size) != 0) return cannot_write(store, err);
  return repository_set_ref(&store->repository, JOURNAL_REF, &store->journal, err) &&
         folder_sync(store->repository.git_folder, err);
}

static bool create(Store *store, Error *err) {
  Repository *repository = &store->repository;
  const char *git_folder = repository->git_folder;
  repository->git_folder = path_join(&store->arena, repository->folder, NEW_REPOSITORY);
  if (!folder_create(repository->folder, err) || !folder_create(repository->git_folder, err) ||
      !lock_wal(store, err) || !repository_create(repository, err) || !publish(store, false, err))
    return false;
  if (rename(repository->git_folder, git_folder) != 0)
    return FAIL_ERRNO(err, "cannot make %s", git_folder);
  repository->git_folder = git_folder;
  store->published_at = -SECONDS_BETWEEN_PUBLICATIONS;
  return repository_open(repository, err) && folder_sync(repository->folder, err);
}

// Whether a run may be made in the folder: it is missing, or holds nothing of the user's.
static bool is_vacant(const char *folder) {
  static const char *const harmless[] = {".", "..", NEW_REPOSITORY, "lost+found"};
  DIR *listing = opendir(folder);
  if (!listing) return errno == ENOENT;
  bool vacant = true;
  for (const struct dirent *entry; vacant && (entry = readdir(listing));)
    vacant = IS_AMONG(str_of(entry->d_name), harmless);
  closedir(listing);
  return vacant;
}

static bool open_in_mode(Store *store, StoreMode mode, Error *err) {
  const char *folder = store->repository.folder;
  if (!*folder) return FAIL(err, ERROR_INPUT, "the name of the run's folder is empty");
  if (mode == STORE_WRITE && is_vacant(folder)) return create(store, err);
  if (holds_run(store)) return mode == STORE_WRITE ? resume(store, err) : load(store, err);
  if (mode == STORE_READ)
    return FAIL(err, ERROR_INPUT, "%s %s", folder,
                file_exists(folder) ? "holds no kernelite run" : "does not exist");
  return FAIL(err, ERROR_INPUT,
              "%s %s, so nothing is written there: give --out a new or empty folder", folder,
              folder_exists(folder) ? "holds something that is not a kernelite run"
                                    : "is not a folder");
}

Store *store_open(const char *folder, StoreMode mode, Error *err) {
  Store *store = new_store(folder);
  if (open_in_mode(store, mode, err)) return store;
  free_store(store);
  return NULL;
}

void store_close(Store *store) {
  if (!store) return;
  // If this fails, the write-ahead log still has it all, and the next writer publishes it.
  Error ignored;
  bool has_news = store->wal_size || store->unmerged.ids.count;
  if (store->wal_fd >= 0 && has_news && !store->unflushed.size && !store->failed)
    publish(store, true, &ignored);
  free_store(store);
}
