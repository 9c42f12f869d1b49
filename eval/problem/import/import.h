// import.h: a problem from whatever the user names: a folder, the bundle, or a file of another
// tool's. docs/import.md describes those.
//
// Importing is deterministic, so a run of an imported problem resumes.
#pragma once

#include "eval/problem/problem.h"
#include "eval/python/python.h"

typedef struct {
  bool exact;         // the sizes stay as the file has them
  bool backward;      // the problem is the gradient
  const char *python; // these two as in a PythonConfig
  bool unconfined;
  // Hears of each file before the work on it, and of NULL when the importer rests. It may be NULL.
  void (*tell)(void *context, const char *path);
  void *context;
} ImportConfig;

// Start one as `Importer importer = {arena, .config = config}`. Its problems live in the arena.
typedef struct {
  Arena *arena;
  ImportConfig config;
  Python *python; // started for the first file that needs it, and kept for the next
  Arena *python_arena;
} Importer;

// Ends its Python, as freeing the arena does. It can still be used.
void importer_rest(Importer *importer);

// Whether the path is in one of the other tools' formats. It may still be broken.
bool import_recognises(const char *path);

// What the problem at a recognised path is called, even if it cannot be imported.
const char *import_name(const Importer *importer, const char *path);

// `name` is a recognised path, or anything that problem_load takes.
const Problem *import_problem(Importer *importer, const char *name, Error *err);
