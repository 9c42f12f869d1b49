// language.h: the languages that kernels are written in. Each turns a source into an Executable.
#pragma once

#include "eval/plan/executable.h"

typedef struct {
  const char *name;
  const char *suffix; // of its files
  // Reads the directives. An error has the message of the verdict `malformed`.
  const Kernel *(*parse)(Arena *arena, Source source, const Problem *problem, Error *err);
  // Makes the module for one tuning, and gives each directive that is a @launch its entry there.
  bool (*compile)(Binary *out, size_t *entry_of, Finding *finding, Arena *arena,
                  const Kernel *kernel, const Tuning *tuning, const Chip *chip, int compiler,
                  Error *err);
} Language;

// By the suffix of its name. Any other source is CUDA.
const Language *language_of(Source source);

// Compiles the defaults, and each tuning of a @use, over `compiler`, a connection from
// compiler_connect. False means that the tool failed; a rejection goes into `finding`.
bool language_build(Executable *out, Finding *finding, Arena *arena, const Kernel *kernel,
                    const Chip *chip, int compiler, Error *err);
