// run.h: one RunRequest, from its first step to its last.
#pragma once

#include "eval/device/sim/exec/launch.h"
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
  Program *program;
  uint32_t *functions;  // for each of the binary's entries
  PtxIndices variables; // those in global memory that the entries reach
};

// What a run knows of one of its steps.
typedef struct {
  const Step *step;
  LaunchSetup setup;
  Usage usage;
  VEC(uint64_t) picks; // the blocks that chosen elements need
  bool whole;          // all its blocks run, whatever the picks are
} Stage;

typedef struct {
  Arena arena;
  const RunRequest *request;
  SampledRun sampling; // zeroed unless the run is an estimate
  bool is_full;        // every block is to run
  Gpu gpu;
  Session session;
  Stage *stages;
  size_t stage_count;
  VEC(Region *) regions; // the bindings', then the variables'
} Run;

// As SimOps says of `check`, `run_full`, `estimate` and `compute_elements`.
void run_checked(SimResult *out, const ChipModel *model, const RunRequest *request,
                 CheckedRun options);
void run_full(SimResult *out, Arena *arena, const ChipModel *model, const RunRequest *request,
              FullRun options);
void run_estimate(SimResult *out, Arena *arena, const ChipModel *model, const RunRequest *request,
                  SampledRun options);
void run_elements(SimResult *out, SampledElements elements, const ChipModel *model,
                  const RunRequest *request, uint64_t budget);

static inline bool run_is_sound(const Run *run) {
  return run->session.finding->verdict == VERDICT_OK && !run->session.cut_short;
}

// Does what is to be done with the blocks of a stage's launch. False ends the run.
typedef bool StageWork(Run *run, Stage *stage, Launch *launch, void *context);

// Goes through the stages from a fresh start. False if it did not get to the end.
bool run_stages(Run *run, LaunchMode mode, StageWork *work, void *context);

// A launch of the stage's code, or for the modes of slices, of the slice.
Launch *run_launch(Run *run, const Stage *stage, LaunchMode mode);

// sample.c: runs a few blocks of each stage, and fills in the stages' usages.
void run_sample(SimResult *out, Run *run);

// probe.c: runs the blocks that the elements need, and gives them their values if the budget lasts.
void run_probe(Run *run, SampledElements elements);
