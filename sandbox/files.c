#include "sandbox/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

enum {
  RIGHT_MOVE = 1 << 13,
  RIGHT_TRUNCATE = 1 << 14,
  RIGHT_DEVICE_IOCTL = 1 << 15,
  RIGHTS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
  RIGHTS_OF_FOLDERS =
      LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REMOVE_FILE,
};

static const uint64_t rights_of[] = {
    [GRANT_READ] = RIGHTS_READ,
    [GRANT_WRITE] = RIGHTS_READ | RIGHTS_OF_FOLDERS | LANDLOCK_ACCESS_FS_WRITE_FILE |
                    RIGHT_TRUNCATE | RIGHT_DEVICE_IOCTL,
    [GRANT_EXECUTE] = RIGHTS_READ | LANDLOCK_ACCESS_FS_EXECUTE,
    [GRANT_LIST] = LANDLOCK_ACCESS_FS_READ_DIR,
    [GRANT_SCRATCH] = RIGHTS_READ | RIGHTS_OF_FOLDERS | LANDLOCK_ACCESS_FS_WRITE_FILE |
                      RIGHT_TRUNCATE | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                      RIGHT_MOVE,
};

// What a ruleset denies unless a rule allows it. Kernels accept a shorter one, or zeros at its end.
typedef struct {
  uint64_t files, network, scopes;
} Handled;

// By the version of Landlock's interface. Later versions accept the last row.
static const Handled handled_by[] = {
    [1] = {.files = 0x1fff},
    [2] = {.files = 0x3fff},                             // moves between folders
    [3] = {.files = 0x7fff},                             // truncation
    [4] = {.files = 0x7fff, .network = 3},               // TCP
    [5] = {.files = 0xffff, .network = 3},               // ioctl on devices
    [6] = {.files = 0xffff, .network = 3, .scopes = 3}}; // signals and abstract sockets

static long landlock_version(void) {
  return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool files_can_be_confined(void) {
  return landlock_version() >= 1;
}

void files_grant(Grants *grants, Arena *arena, const char *pattern, FileAccess access) {
  // A real name may hold a pattern's characters.
  if (file_exists(pattern)) {
    PUSH(arena, *grants, (Grant){pattern, access});
    return;
  }
  glob_t found = {0};
  glob(pattern, GLOB_NOSORT, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++)
    PUSH(arena, *grants, (Grant){text_copy(arena, found.gl_pathv[i]), access});
  globfree(&found);
}

Grants files_of_policy(Arena *arena, const SandboxPolicy *policy) {
  const char *const *const lists[] = {[GRANT_READ] = policy->readable,
                                      [GRANT_WRITE] = policy->writable,
                                      [GRANT_EXECUTE] = policy->executable,
                                      [GRANT_LIST] = policy->listable,
                                      [GRANT_SCRATCH] = (const char *[]){policy->scratch, NULL}};
  Grants grants = {0};
  for (FileAccess access = 0; access < COUNT(lists); access++)
    for (const char *const *path = lists[access]; path && *path; path++)
      files_grant(&grants, arena, *path, access);
  return grants;
}

static bool add_rule(int ruleset, Grant grant, uint64_t handled) {
  int fd = open(grant.path, O_PATH | O_CLOEXEC);
  if (fd < 0) return errno == ENOENT || errno == EACCES; // nothing is granted
  struct landlock_path_beneath_attr rule = {rights_of[grant.access] & handled, fd};
  struct stat status;
  bool ok = fstat(fd, &status) == 0;
  if (ok && !S_ISDIR(status.st_mode)) rule.allowed_access &= ~(uint64_t)RIGHTS_OF_FOLDERS;
  ok = ok && syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
  close(fd);
  return ok;
}

bool files_confine(Grants grants) {
  long version = landlock_version();
  if (version < 1) return false;
  Handled handled = handled_by[MIN((size_t)version, COUNT(handled_by) - 1)];
  int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  if (ruleset < 0) return false;
  bool ok = true;
  for (size_t i = 0; ok && i < grants.count; i++)
    ok = add_rule(ruleset, grants.items[i], handled.files);
  ok = ok && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
  close(ruleset);
  return ok;
}

// ---- the dynamic loader

static const char *const system_libraries[] = {"/lib", "/lib64", "/usr/lib", "/usr/lib64",
                                               "/etc/ld.so.cache"};

Texts loader_path(Arena *arena) {
  const char *variable = getenv("LD_LIBRARY_PATH");
  Texts folders = {0};
  Str entry, rest = str_of(variable ? variable : "");
  char folder[PATH_MAX];
  while (str_split(&entry, &rest, ':'))
    if (realpath(str_copy(arena, entry), folder)) PUSH(arena, folders, text_copy(arena, folder));
  return folders;
}

// Such a folder may be the user's home, so it is not granted as a whole.
static void grant_libraries_in(Grants *grants, Arena *arena, const char *folder) {
  Texts names;
  Error ignored;
  if (!folder_list(&names, arena, folder, &ignored)) return;
  EACH_VALUE (name, names) {
    if (!text_ends_with(name, ".so") && !strstr(name, ".so.")) continue;
    const char *path = path_join(arena, folder, name);
    if (!folder_exists(path)) files_grant(grants, arena, path, GRANT_READ);
  }
}

static bool is_system_folder(const char *path) {
  return text_starts_with(path, "/lib/") || text_starts_with(path, "/usr/lib/");
}

// Containers list the driver's folder there.
static void grant_configured_folders(Grants *grants, Arena *arena) {
  Grants files = {0};
  files_grant(&files, arena, "/etc/ld.so.conf", GRANT_READ);
  files_grant(&files, arena, "/etc/ld.so.conf.d/*.conf", GRANT_READ);
  EACH (file, files) {
    Str line, rest;
    Error ignored;
    if (!file_read(&rest, arena, file->path, MIB, &ignored)) continue;
    while (str_split(&line, &rest, '\n')) {
      const char *folder = str_copy(arena, str_trim(line));
      if (folder[0] == '/' && !is_system_folder(folder)) grant_libraries_in(grants, arena, folder);
    }
  }
}

typedef struct {
  Grants *grants;
  Arena *arena;
} Walk;

static int grant_loaded_library(struct dl_phdr_info *library, size_t size, void *context) {
  (void)size;
  Walk *walk = context;
  FileAccess access = library->dlpi_addr == getauxval(AT_BASE) ? GRANT_EXECUTE : GRANT_READ;
  if (library->dlpi_name[0] == '/')
    files_grant(walk->grants, walk->arena, library->dlpi_name, access);
  return 0;
}

void loader_grant(Grants *grants, Arena *arena, const char *program) {
  PUSH(arena, *grants, (Grant){program, GRANT_EXECUTE});
  // The program was built like this one: it has the same loader, and libraries from the same
  // places.
  dl_iterate_phdr(grant_loaded_library, &(Walk){grants, arena});
  for (size_t i = 0; i < COUNT(system_libraries); i++)
    files_grant(grants, arena, system_libraries[i], GRANT_READ);
  grant_configured_folders(grants, arena);
  Texts folders = loader_path(arena);
  EACH_VALUE (folder, folders) grant_libraries_in(grants, arena, folder);
}
