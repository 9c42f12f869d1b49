// oracle.h: runs a problem's reference, in buffers of its own.
//
// It keeps nothing between runs. On the simulator several threads may use one at once, unless the
// problem has a .py file.
#pragma once

#include "eval/judge/oracle/reference_output.h"

typedef struct {
  const Problem *problem;
  Device *device;
  const JobLimits *limits;
  ProblemFile reference, generator, checker;
  struct WideReference *wide; // the reference in float64, which is compiled when it is first needed
} Oracle;

// Compiles and loads the problem's files, until the arena is freed. It borrows the problem.
Oracle *oracle_open(Arena *arena, const Problem *problem, Device *device, Toolchain tools,
                    Error *err);

// Empty buffers for the problem, which the caller clears.
DeviceTensors oracle_tensors(const Oracle *oracle);

// The dtype and the layout of each tensor at the shape of `spec`. NULL if that fails.
Array *oracle_layouts(Arena *arena, const Oracle *oracle, const InputSpec *spec, Error *err);

typedef enum {
  REFERENCE_PLAIN,
  REFERENCE_WIDE, // computed in float64; an input error if the file does not lend itself to that
  // For a .py file, where PyTorch leaves the order of equal values open:
  REFERENCE_HINTED,   // ties are broken as in `hints`, wherever those are valid
  REFERENCE_HINTABLE, // an input error if ties matter in a way that hints could not follow
} ReferenceMode;

typedef struct {
  InputSpec spec;
  Selection selection;
  // On the simulator. If a kernel file would cost more than a `budget` that is not 0, the run fails
  // as past a limit.
  uint64_t budget;
  bool timed;                  // a kernel file's run of a whole large shape also gives its time
  const DeviceTensors *inputs; // if not NULL, these hold the inputs, and a .py file gets a copy
  ReferenceMode mode;
  const Array *hints; // a kernel's outputs, an array for each tensor
} ReferenceRequest;

// The output lives in the arena, and borrows the selection.
bool oracle_run(ReferenceOutput *out, Arena *arena, const Oracle *oracle,
                const ReferenceRequest *request, Error *err);

#define COST_UNKNOWN UINT64_MAX

// Roughly what a whole run would cost on the simulator, in warp instructions, or COST_UNKNOWN if
// sampled blocks are too long to tell.
bool oracle_estimate_cost(uint64_t *out, const Oracle *oracle, const InputSpec *spec, Error *err);

// Works out chosen elements of a kernel file's outputs on the simulator, by running only the blocks
// that they depend on. `*out` gets an array for each tensor, or NULL if that would cost more than
// `budget` or brings a finding.
void simulate_elements(Array **out, Finding *finding, Arena *arena, const DeviceTensors *tensors,
                       const RunRequest *request, const Selection *selection, uint64_t budget);
