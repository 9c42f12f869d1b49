// toolkit.h: where the CUDA toolkit's libraries and headers are, for 12.x and 13.x.
//
// A sandboxed process cannot list folders: search before starting it, and tell it the paths.
#pragma once

#include "base/error.h"
#include "base/str.h"

// Every path is absolute.
typedef struct {
  const char *root;
  int major;           // 12 or 13, from NVRTC's file name
  const char *nvrtc;   // for dlopen
  const char *cupti;   // for dlopen, or NULL if this toolkit comes without it
  const char *include; // the folder of cuda_fp16.h
  const char *cccl;    // the folder of cub/ and cuda/, which in 12.x is `include`
  // For a policy's `readable`: the folders of the two libraries, which load others from there.
  const char *nvrtc_folder, *cupti_folder; // the second is the first where there is no CUPTI
  Texts user_includes;                     // more folders of headers, which the caller may add
} Toolkit;

// Takes the first that has NVRTC and the headers: CUDA_HOME, CUDA_PATH, the toolkit of the nvcc on
// PATH, the usual places, the folder `cuda` beside this program, and the one it was built with.
bool toolkit_find(Toolkit *out, Arena *arena, Error *err);

// The toolkit in one folder. False if NVRTC or the headers are not there.
bool toolkit_at(Toolkit *out, Arena *arena, const char *root);

// A notice if toolkit_find passes over the folder in CUDA_HOME or CUDA_PATH for another, or NULL.
const char *toolkit_passed_over(Arena *arena);

// What a compile may read, for a policy: the headers, and NVRTC's folder if the toolkit names it.
const char *const *toolkit_readable(Arena *arena, const Toolkit *toolkit, Texts headers);
