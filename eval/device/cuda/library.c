#include "eval/device/cuda/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static void *open_on_users_path(const char *name) {
  const char *folders = getenv("LD_LIBRARY_PATH");
  void *library = NULL;
  SCOPED Arena arena = {0};
  for (Str folder, rest = str_of(folders ? folders : "");
       !library && str_split(&folder, &rest, ':');)
    if (folder.size)
      library = dlopen(path_join(&arena, str_copy(&arena, folder), name), RTLD_NOW | RTLD_LOCAL);
  return library;
}

void *library_open(const char *path, Error *err) {
  const char *name = path_name(path);
  void *library = name != path ? open_on_users_path(name) : NULL;
  if (!library) library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library) return library;
  error_set(err, ERROR_ENVIRONMENT, "%s", dlerror());
  return name != path ? dlopen(name, RTLD_NOW | RTLD_LOCAL) : NULL;
}

void library_preload(void *library, const char *name) {
  char folder[PATH_MAX];
  if (dlinfo(library, RTLD_DI_ORIGIN, folder) != 0) return;
  SCOPED Arena arena = {0};
  (void)dlopen(path_join(&arena, folder, name), RTLD_LAZY | RTLD_LOCAL);
}

bool library_bind(void *table, void *library, const char *const *symbols, Error *err) {
  for (size_t i = 0; symbols[i]; i++) {
    void *function = dlsym(library, symbols[i]);
    if (!function) return FAIL(err, ERROR_ENVIRONMENT, "it has no function %s", symbols[i]);
    memcpy((char *)table + i * sizeof function, &function, sizeof function);
  }
  return true;
}
