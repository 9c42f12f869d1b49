// format.h: a format of another tool's that problems are imported from. import.c lists them.
#pragma once

#include "eval/problem/import/import.h"

// What a problem's folder would hold.
typedef struct {
  Sources files;    // problem.json, the reference and the other texts
  Attachments data; // the files that fills name
} ProblemFiles;

typedef struct {
  // Quick and quiet: it is asked of everything in a batch's folder. A path may be a folder.
  bool (*recognises)(const char *path);
  bool (*convert)(ProblemFiles *out, Importer *importer, const char *path, Error *err);
  // The problem's name. Where this is NULL, it is the file's without the extension.
  const char *(*name)(Arena *arena, const char *path);
  bool takes_options; // `exact` and `backward`
} ImportFormat;
