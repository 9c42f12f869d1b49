// library.h: NVIDIA's libraries, loaded at run time into tables of functions.
//
// A table is declared from a list of names, with the types that NVIDIA's headers give them. Where
// a header renames a function (cuMemAlloc is cuMemAlloc_v2), its field, type and symbol all follow.
#pragma once

#include "base/error.h"

#define LIBRARY_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses): a name
#define LIBRARY_SYMBOL(name) LIBRARY_QUOTE(name),
#define LIBRARY_QUOTE(name) #name

// Looks for the file's name on LD_LIBRARY_PATH, then at `path`, then where the system does. The
// library stays loaded for good, since these libraries start threads.
void *library_open(const char *path, Error *err);

// Loads the file `name` from the folder of `library`, if it is there, so that `library` finds it
// when it asks for the bare name.
void library_preload(void *library, const char *name);

// Fills `table`, a struct with one function pointer for each of `symbols`, which ends with NULL.
bool library_bind(void *table, void *library, const char *const *symbols, Error *err);
