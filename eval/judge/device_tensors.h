// device_tensors.h: a problem's tensors on a device, and runs of programs over them.
#pragma once

#include "eval/judge/cases/input_spec.h"
#include "eval/judge/program.h"
#include "eval/judge/run_options.h"

// Set the first three fields; the tensors of the latest draw stay until stage_clear.
typedef struct {
  const Problem *problem;
  Device *device;
  const Program *generator; // the problem's inputs.cu or inputs.py, or NULL

  Arena arena;
  bool ready;
  InputSpec draw;
  Scope scope;
  Binding *bindings;
  Array *tensors;         // their layouts
  Allocation **originals; // on a GPU, what those updated in place held before
} DeviceTensors;

void device_tensors_clear(DeviceTensors *stage);

// Puts a draw's inputs on the device, unless they are there.
bool device_tensors_set(DeviceTensors *stage, const InputSpec *draw, Error *err);

// The same, and those that are updated in place are as they were at first.
bool device_tensors_reset(DeviceTensors *stage, const InputSpec *draw, Error *err);

#define EVERY_ELEMENT UINT64_MAX

// Reads memory that holds an array `like` this. Of a dense one with more than `most` elements, it
// reads only the first so many, as a vector.
bool device_read_first(Array *out, Arena *arena, Device *device, Allocation *memory, Array like,
                       uint64_t most, Error *err);

// What a tensor holds now.
bool device_tensors_read(Array *out, Arena *arena, DeviceTensors *stage, size_t tensor, Error *err);

// What a tensor that is updated in place held before; for any other, no data. It lasts as long as
// the draw stays.
bool device_tensors_before(Array *out, DeviceTensors *stage, size_t tensor, Error *err);

// The same, to other memory of the device.
bool device_tensors_copy_before(Allocation *to, DeviceTensors *stage, size_t tensor, Error *err);

// An input as a run finds it, whether or not it is updated in place; as for device_read_first.
bool device_tensors_read_input(Array *out, Arena *arena, DeviceTensors *stage, size_t input,
                               uint64_t most, Error *err);

// Runs a program on a draw. `request` gives the mode, the poison, the seed, the spots and the
// limits.
bool device_tensors_run(RunResult *out, Arena *arena, DeviceTensors *stage, const Program *program,
                        const InputSpec *draw, RunOptions request, Error *err);

// The same over any bindings, one for each tensor of the program's problem.
bool run_program(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                 const Binding *bindings, RunOptions request, Error *err);

// For the problem's own files: a finding becomes an input error.
bool run_trusted(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                 const Binding *bindings, Error *err);
