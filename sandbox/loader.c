#include "sandbox/loader.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "sandbox/files.h"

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
