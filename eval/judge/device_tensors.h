// device_tensors.h: a problem's tensors on a device, filled with one set of inputs.
#pragma once

#include "eval/judge/cases/input_spec.h"
#include "eval/judge/problem_file.h"

// Set the first three fields. The tensors of the latest inputs stay until device_tensors_clear.
typedef struct {
  const Problem *problem;
  Device *device;
  const ProblemFile *generator; // the problem's inputs.cu or inputs.py, or NULL

  Arena arena;
  bool ready;
  InputSpec spec;
  Scope scope;
  Binding *bindings;
  Array *tensors;         // their dtypes and layouts, with no data
  Allocation **originals; // what each input holds before a run; a copy, if it is updated in place
} DeviceTensors;

void device_tensors_clear(DeviceTensors *tensors);

// Puts the inputs on the device. If they are there already, it only restores those that are updated
// in place. On the simulator, plain fills take no memory until they are touched.
bool device_tensors_set(DeviceTensors *tensors, const InputSpec *spec, Error *err);

// Converts the float32 tensors that are set to float64. The next device_tensors_set starts anew.
bool device_tensors_widen(DeviceTensors *tensors, Error *err);

// Sets the inputs and plans a run over them, as program_prepare does. Directives that fail at this
// shape are a finding.
bool device_tensors_request(RunRequest *out, Finding *finding, Arena *arena, DeviceTensors *tensors,
                            const Program *program, const InputSpec *spec, Error *err);

#define EVERY_ELEMENT UINT64_MAX

// Reads memory that holds an array `like` this. Of a dense one with more than `most` elements, it
// reads only the first so many, as a vector.
bool device_read_first(Array *out, Arena *arena, Device *device, Allocation *memory, Array like,
                       uint64_t most, Error *err);

// What a tensor holds now.
bool device_tensors_read(Array *out, Arena *arena, const DeviceTensors *tensors, size_t tensor,
                         Error *err);

// An input as a run finds it, with `most` as for device_read_first.
bool device_tensors_read_input(Array *out, Arena *arena, const DeviceTensors *tensors, size_t input,
                               uint64_t most, Error *err);
