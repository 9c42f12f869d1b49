#include "eval/lang/cuda/toolkit.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

// As NVIDIA's installers, conda, pip and Debian lay a toolkit out. Each list ends with NULL.
static const char *const library_folders[] = {"lib64",
                                              "lib",
                                              "targets/x86_64-linux/lib",
                                              "targets/sbsa-linux/lib",
                                              "extras/CUPTI/lib64",
                                              "lib/x86_64-linux-gnu",
                                              "lib/aarch64-linux-gnu",
                                              NULL};
static const char *const include_folders[] = {"include", "targets/x86_64-linux/include",
                                              "targets/sbsa-linux/include", NULL};

static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
static const char *const usual_places[] = {"/usr/local/cuda", "/opt/cuda", "/usr/local/cuda-*",
                                           "/usr"};
static const int majors[] = {13, 12};

// The real folder of the file `name`, which may be a link into another package.
static const char *folder_with(Arena *arena, const char *root, const char *const *folders,
                               const char *name) {
  for (; *folders; folders++) {
    const char *path = path_real(arena, text_format(arena, "%s/%s/%s", root, *folders, name));
    if (path) return str_copy(arena, str_between(path, path_name(path) - 1));
  }
  return NULL;
}

static bool find_libraries(Toolkit *toolkit, Arena *arena, int major) {
  const char *nvrtc = text_format(arena, "libnvrtc.so.%d", major);
  const char *cupti = text_format(arena, "libcupti.so.%d", major);
  const char *nvrtc_folder = folder_with(arena, toolkit->root, library_folders, nvrtc);
  const char *cupti_folder = folder_with(arena, toolkit->root, library_folders, cupti);
  if (!nvrtc_folder) return false;
  toolkit->major = major;
  toolkit->nvrtc = path_join(arena, nvrtc_folder, nvrtc);
  toolkit->cupti = cupti_folder ? path_join(arena, cupti_folder, cupti) : NULL;
  toolkit->nvrtc_folder = nvrtc_folder;
  toolkit->cupti_folder = cupti_folder ? cupti_folder : nvrtc_folder;
  return true;
}

bool toolkit_at(Toolkit *out, Arena *arena, const char *root) {
  *out = (Toolkit){.root = path_real(arena, root)};
  if (out->root) out->include = folder_with(arena, out->root, include_folders, "cuda_fp16.h");
  if (!out->include) return false;
  out->cccl = path_join(arena, out->include, "cccl");
  if (!folder_exists(out->cccl)) out->cccl = out->include;
  for (size_t i = 0; i < COUNT(majors); i++)
    if (find_libraries(out, arena, majors[i])) return true;
  return false;
}

static bool find_by_nvcc(Toolkit *out, Arena *arena) {
  const char *path = getenv("PATH");
  Str folder, rest = str_of(path ? path : "");
  while (str_split(&folder, &rest, ':')) {
    const char *nvcc = path_real(arena, text_format(arena, "%.*s/nvcc", STR_ARG(folder)));
    if (!nvcc) continue;
    Str bin = str_between(nvcc, path_name(nvcc));
    if (toolkit_at(out, arena, text_format(arena, "%.*s..", STR_ARG(bin)))) return true;
  }
  return false;
}

// The newest first.
static bool find_by_pattern(Toolkit *out, Arena *arena, const char *pattern) {
  glob_t roots = {0};
  glob(pattern, 0, NULL, &roots);
  bool found = false;
  for (size_t i = roots.gl_pathc; !found && i-- > 0;)
    found = toolkit_at(out, arena, roots.gl_pathv[i]);
  globfree(&roots);
  return found;
}

bool toolkit_find(Toolkit *out, Arena *arena, Error *err) {
  for (size_t i = 0; i < COUNT(variables); i++) {
    const char *root = getenv(variables[i]);
    if (root && toolkit_at(out, arena, root)) return true;
  }
  if (find_by_nvcc(out, arena)) return true;
  for (size_t i = 0; i < COUNT(usual_places); i++)
    if (find_by_pattern(out, arena, usual_places[i])) return true;
  const char *fetched = path_beside_program(arena, "cuda", err);
  return (fetched && toolkit_at(out, arena, fetched)) ||
         toolkit_at(out, arena, BUILT_WITH_TOOLKIT) ||
         FAIL(
             err, ERROR_ENVIRONMENT,
             "found no CUDA toolkit 12 or 13 with NVRTC and its headers, by CUDA_HOME, by the nvcc "
             "on PATH or in /usr/local/cuda; install one, or set CUDA_HOME to its folder");
}

const char *toolkit_passed_over(Arena *arena) {
  for (size_t i = 0; i < COUNT(variables); i++) {
    const char *root = getenv(variables[i]);
    if (!root || !*root) continue;
    Toolkit toolkit;
    if (toolkit_at(&toolkit, arena, root) || !toolkit_find(&toolkit, arena, &(Error){0})) break;
    return text_format(arena, "%s (%s) holds no CUDA 12 or 13 with NVRTC and its headers; using %s",
                       variables[i], root, toolkit.root);
  }
  return NULL;
}

const char *const *toolkit_readable(Arena *arena, const Toolkit *toolkit, Texts headers) {
  Texts folders = {0};
  if (toolkit->nvrtc_folder) PUSH(arena, folders, toolkit->nvrtc_folder);
  PUSH(arena, folders, toolkit->include);
  EACH_VALUE (header, headers) PUSH(arena, folders, header);
  PUSH(arena, folders, NULL);
  return folders.items;
}
