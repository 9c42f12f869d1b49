// program.h: a kernel file, compiled once for each tuning that it uses; or a problem's .py file.
#pragma once

#include "eval/judge/plan.h"
#include "eval/python/shared_tensors.h"

// A zeroed one stands for a file that the problem lacks.
typedef struct {
  Source source;
  const Problem *problem; // as the file sees it
  Device *device;         // once it is loaded
  const Kernel *kernel;
  VEC(Loaded) variants; // the defaults, then one for each @use
  Script *script;       // in place of those two: see script.h
} Program;

// Each of these returns false if the tool failed, and otherwise leaves a rejection in `finding`.

bool program_parse(Program *out, Finding *finding, Arena *arena, Source source,
                   const Problem *problem, Error *err);

bool program_compile(Program *program, Finding *finding, Arena *arena, const Chip *chip,
                     int compiler, Error *err);

// A copy of a compiled program that is loaded on `device` until the arena is freed.
bool program_load(Program *out, Finding *finding, Arena *arena, const Program *compiled,
                  Device *device, Error *err);

// The variant for a shape.
bool program_select(const Loaded **out, const Program *program, const Scope *scope, Error *err);

// Turns an input error, which blames the directives, into the verdict `malformed`. False for any
// other error.
bool blame_directives(Finding *finding, const Error *err);

// A hash of the directives and the PTX, without comments, spacing and line numbers.
const char *program_fingerprint(Arena *arena, const Program *program);
