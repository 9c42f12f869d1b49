#include "eval/lang/cuda/server/memory_files.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/str.h"

#define EXPORTED __attribute__((visibility("default")))
#define DESCRIPTORS "/proc/self/fd/"
#define TEMPORARY DESCRIPTORS "temporary"

void memory_files_install(void) {
  setenv("TMPDIR", TEMPORARY, true);
}

const char *memory_files_path(Arena *arena, int fd) {
  return text_format(arena, DESCRIPTORS "%d", fd);
}

EXPORTED FILE *fopen(const char *filename, const char *modes) {
  if (text_starts_with(filename, TEMPORARY)) return fdopen(memfd_create("temporary", 0), modes);
  return ((__typeof__(fopen) *)dlsym(RTLD_NEXT, "fopen"))(filename, modes);
}

// NVRTC removes a file before it writes it, and gives up if it cannot.
EXPORTED int remove(const char *filename) {
  return text_starts_with(filename, DESCRIPTORS) ? 0 : unlink(filename);
}
