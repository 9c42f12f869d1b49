#include "search/batch/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "search/store/store.h"

static void close_descriptor(void *fd) {
  close(*(int *)fd);
}

static bool take_lock(Arena *arena, const char *folder, const char *path, int flags, int kind,
                      Error *err) {
  int fd = open(path, flags | O_CLOEXEC, 0666);
  if (fd < 0) return FAIL_ERRNO(err, "cannot open %s", path);
  arena_defer(arena, close_descriptor, arena_copy(arena, &fd, sizeof fd));
  // A file system that has no locks is let through: each run still guards itself.
  if (flock(fd, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
  return FAIL(err, ERROR_INPUT, "another kernelite is running %s in %s",
              flags & O_DIRECTORY ? "the batch" : "this shard", folder);
}

// Another shard may be starting at this moment.
static bool is_foreign(const struct dirent *entry) {
  static const char *const harmless[] = {".", "..", "lost+found", ".shard-*.lock"};
  for (size_t i = 0; i < COUNT(harmless); i++)
    if (fnmatch(harmless[i], entry->d_name, 0) == 0) return false;
  return !manifest_owns_file(entry->d_name);
}

static bool check_contents(Arena *arena, const char *folder, Error *err) {
  DIR *listing = opendir(folder);
  if (!listing) return FAIL_ERRNO(err, "cannot open %s", folder);
  bool foreign = false;
  for (const struct dirent *entry; !foreign && (entry = readdir(listing));)
    foreign = is_foreign(entry);
  closedir(listing);
  Manifests manifests;
  return manifests_read(&manifests, arena, folder, err) &&
         (!foreign || manifests.count ||
          FAIL(err, ERROR_INPUT, "%s holds something that is no batch; choose another --out",
               folder));
}

static bool take_folder(Arena *arena, const char *folder, Shard shard, Error *err) {
  if (file_exists(folder) && !folder_exists(folder))
    return FAIL(err, ERROR_INPUT, "%s is a file; a batch needs a folder", folder);
  if (!folder_create(folder, err) ||
      !take_lock(arena, folder, folder, O_RDONLY | O_DIRECTORY, shard.count ? LOCK_SH : LOCK_EX,
                 err) ||
      !check_contents(arena, folder, err))
    return false;
  const char *own = text_format(arena, "%s/.shard-%d.lock", folder, shard.number);
  return !shard.count || take_lock(arena, folder, own, O_RDWR | O_CREAT, LOCK_EX, err);
}

static void add_members(Manifest *manifest, Arena *arena, SetMembers members) {
  EACH (member, members) {
    if (!manifest_find(manifest, member->name))
      PUSH(arena, manifest->problems,
           (ManifestProblem){member->name, "", "", "",
                             shard_owner(manifest->shard, members, member->name)});
    ManifestProblem *listed = manifest_find(manifest, member->name);
    listed->set = member->set;
    if (member->problem && !store_exists(path_join(arena, manifest->folder, member->name)))
      listed->digest = member->problem->digest.hex;
  }
}

// Problems of an earlier start stay in the manifest: a failure cannot be dropped by leaving it out.
bool batch_folder_open(Manifest *manifest, Arena *arena, SetMembers members, Error *err) {
  Manifests stored;
  if (!take_folder(arena, manifest->folder, manifest->shard, err) ||
      !manifests_read(&stored, arena, manifest->folder, err))
    return false;
  add_members(manifest, arena, members);
  for (size_t i = 0; i < stored.count; i++) {
    Difference difference;
    if (manifests_differ(&difference, arena, &stored.items[i], manifest))
      return FAIL(err, ERROR_INPUT, "%s was run %s, and cannot go on %s; choose another --out",
                  manifest->folder, difference.first, difference.second);
  }
  const Manifest *earlier = shards_find(stored, manifest->shard.number);
  if (earlier) {
    Texts models = manifest->models;
    manifest->models = earlier->models;
    manifest->problems = earlier->problems;
    EACH_VALUE (model, models) texts_add_once(&manifest->models, arena, model);
    add_members(manifest, arena, members);
  }
  return manifest_write(manifest, err);
}
