// plan.h: a kernel's directives, worked out for one shape.
#pragma once

#include "eval/device/device.h"
#include "eval/plan/kernel.h"

enum { PLAN_MAX_STEPS = 4096 };

// The functions that a kernel launches under one tuning, as C++ names them: "row_sums<256>".
typedef struct {
  Texts names;
  VEC(int) lines;       // where each is first named
  size_t *of_directive; // for each @launch, its index in `names`
} Functions;

Functions kernel_functions(Arena *arena, const Kernel *kernel, const Tuning *tuning,
                           const Chip *chip);

// Checks each @launch's number of arguments against the binary, whose entries are the functions.
bool kernel_check_calls(const Kernel *kernel, const Functions *functions, const Binary *binary,
                        Error *err);

// A kernel under one tuning, loaded on one device.
typedef struct {
  const Kernel *kernel;
  Tuning tuning;
  Functions functions;
  Binary binary;
  Device *device;
  Module *module;
} Loaded;

typedef VEC(Step) Steps;

// `numbers` with the chip's facts and the tunables: enough for the sizes of scratch buffers.
Scope plan_scope(Arena *arena, const Loaded *loaded, const Scope *numbers);

// `bindings` are the problem's tensors, then the kernel's scratch buffers. An ERROR_INPUT is the
// kernel's fault, and has the message of the verdict `malformed`.
bool plan_steps(Steps *out, Arena *arena, const Loaded *loaded, const Scope *numbers,
                const Binding *bindings, Error *err);
