// reference_output.h: what the reference gives for one set of inputs.
//
// A large one stays on the GPU that made it, and is called resident. The GPU can only accept a
// kernel's outputs: what it does not accept goes to the host, which decides and explains.
#pragma once

#include "eval/judge/compare/tolerance.h"
#include "eval/judge/oracle/selection.h"

typedef struct {
  Arena *arena; // where it lives, and grows
  const Problem *problem;
  InputSpec spec;
  Selection selection;
  const Array *layouts;      // of the whole tensors
  Expected *tensors;         // one for each of the problem's; those that are not selected are empty
  struct Resident *resident; // if not NULL, the arrays in `tensors` have no data
  uint64_t cost;             // of making it on the simulator, roughly, in warp instructions
  double time_us;            // modelled, if the reference's run was timed; or 0
  Magnitudes *pool;          // for each tensor, over other inputs
  int pooled;                // the other inputs that S covers
  bool compared_wide;        // D covers the reference's distance from its run in float64
  int nudges;                // the runs that D covers
} ReferenceOutput;

// The first tensor with a wrong element under the tolerance as it stands, or -1. `got` has an array
// for each tensor, with the selected elements.
int reference_first_wrong(const ReferenceOutput *output, const Array *got);

// The floats that still hold the poison.
uint64_t reference_unwritten(const Array *array);

// The elements that are infinite, and those that are NaN. A problem with a check file may leave
// part of an output unwritten, which does not count.
uint64_t reference_infinities(const ReferenceOutput *output);
uint64_t reference_nans(const ReferenceOutput *output);

// Reads the selected elements of a kernel's outputs: an array for each tensor. NULL if that fails.
Array *reference_read_got(Arena *arena, const Selection *selection, const DeviceTensors *tensors,
                          Error *err);

// Whether the outputs on the device are right under the tolerance as it stands.
bool reference_agrees(bool *out, const ReferenceOutput *output, const DeviceTensors *tensors,
                      Error *err);

// Makes the output resident, from what the reference has left in `tensors`, if that is large and
// dense and the GPU has room.
bool resident_keep(ReferenceOutput *output, const DeviceTensors *tensors, Error *err);

// The GPU's memory that it takes; 0 unless it is resident.
double resident_bytes(const ReferenceOutput *output);

// Raises the spreads of `output` to how far `nudged` is from it.
bool resident_widen(ReferenceOutput *output, const ReferenceOutput *nudged, Error *err);

// How the outputs on the device compare, and the first tensor that the GPU does not accept.
bool resident_compare(Agreement *out, size_t *tensor, const ReferenceOutput *output,
                      const DeviceTensors *tensors, Error *err);

// The output as the host can read it: itself, or a copy of the first `most` elements of each
// tensor.
ReferenceOutput *resident_fetch(Arena *arena, ReferenceOutput *output, uint64_t most, Error *err);
