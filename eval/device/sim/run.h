// run.h: one RunRequest, from its first step to its last.
#pragma once

#include "eval/device/sim/exec/launch.h"
#include "eval/device/sim/model/model.h"
#include "eval/device/sim/program.h"

typedef struct {
  Allocation allocation;
  Region region;
} SimAllocation;

static inline Region *region_of(Allocation *allocation) {
  return &((SimAllocation *)allocation)->region;
}

struct Module {
  const Binary *binary;
  SimProgram *program;
  uint32_t *functions;  // for each of the binary's entries
  PtxIndices variables; // those in global memory that the entries reach
};

// What a run knows of one of its steps.
typedef struct {
  const Step *step;
  LaunchSetup setup;
  VEC(uint64_t) picks; // the blocks that chosen elements need
  bool whole;          // all its blocks run, whatever the picks are
} RunStep;

typedef struct {
  Arena arena;
  const RunRequest *request;
  SimGpu gpu;
  Session session;
  int cores;         // that a library step may use; 0 is 1
  Arena step_arena;  // is emptied after each step
  LaunchUsage usage; // of the step that is running
  TimeModel model;   // if the run has no time, it has only the counters
  RunStep *steps;
  size_t step_count;
  VEC(Region *) regions; // the bindings', then the variables'
} SimRun;

// The run must start zeroed, but for its session's options.
void run_begin(SimRun *run, SimResult *out, const ChipModel *model, const RunRequest *request);

// Fills in the result and frees the run. `arena` may be NULL unless the run is timed.
void run_finish(SimResult *out, Arena *arena, SimRun *run);

static inline bool run_is_ok(const SimRun *run) {
  return run->session.finding->verdict == VERDICT_OK && !run->session.cut_short;
}

// Does what is to be done with the blocks of a step's launch. False ends the run.
typedef bool StepWork(SimRun *run, RunStep *step, Launch *launch, void *context);

// Goes through the steps from a fresh start. False if it did not get to the end.
bool run_steps(SimRun *run, LaunchMode mode, StepWork *work, void *context);

// A launch of the step's code, or for the modes of slices, of the slice.
Launch *run_launch(SimRun *run, const RunStep *step, LaunchMode mode);
