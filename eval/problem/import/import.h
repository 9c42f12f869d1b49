// import.h: a problem from whatever the user names: a folder, the bundle, or a file of another
// tool's. docs/import.md describes those.
//
// Importing is deterministic, so a run of an imported problem resumes.
#pragma once

#include "eval/problem/import/format.h"

// Ends the importer's Python, as freeing the arena does. It can still be used.
void importer_rest(Importer *importer);

// Whether the path is in one of the other tools' formats. It may still be broken.
bool import_recognises(const char *path);

// What the problem at a recognised path is called, even if it cannot be imported.
const char *import_name(const Importer *importer, const char *path);

// The problem with the fields that the options set. NULL gives NULL.
const Problem *import_with_options(const Importer *importer, const Problem *problem, Error *err);

// `name` is a recognised path, or anything that problem_load takes.
const Problem *import_problem(Importer *importer, const char *name, Error *err);
