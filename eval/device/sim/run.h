// run.h: one RunRequest, from its first step to its last.
#pragma once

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

// A block, and for how many it stands in the time.
typedef struct {
  uint64_t index;
  double weight;
} Pick;

typedef VEC(Pick) Picks;

// What a run knows of one of its steps.
typedef struct {
  const Step *step;
  LaunchSetup setup;
  Usage usage;
  Picks sampled, picks; // for the time; and for the probe
  bool whole;           // all its blocks run, whatever the picks are
  bool retimed;         // its usage is to come from the probe, as the sample's cannot be trusted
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

// Gives a spot the value that its element has now.
void run_read_spot(const Run *run, SampledElement *spot);

// sample.c: RUN_SAMPLE. It fills in the stages' usages.
SampledElements run_sample(Run *run, Arena *arena);

// probe.c: picks the blocks that the spots need, besides those already picked, running at most
// `budget` instructions of slices. It marks what the launches cover, in regions that keep track.
// True if it could look at every launch; one that it could not is marked `whole`, with those
// before.
bool probe_plan(Run *run, SampledElements spots, uint64_t budget);

// Runs the picked blocks from a fresh start, and reads the spots. False if that would take more
// than `budget` instructions, or brings a finding.
bool probe_run(Run *run, SampledElements spots, uint64_t budget);
