// run_options.h: a run as the judge asks for it, on either device.
#pragma once

#include "eval/device/gpu_ops.h"
#include "eval/device/sim_ops.h"

typedef enum {
  RUN_CHECK,   // in full; the time is not wanted, nor the counters of memory
  RUN_TIME,    // in full, once, from a cold L2
  RUN_SAMPLE,  // simulator only: a few blocks, scaled up to the grid; outputs are left incomplete
  RUN_PROBE,   // simulator only: the blocks that it takes to give the request's spots their values
  RUN_PROFILE, // GPU only: RUN_TIME, then again for hardware counters; outputs are left incomplete
} RunMode;

typedef struct {
  RunMode mode;
  uint8_t poison;
  uint64_t seed;         // picks the sampled blocks
  SampleAim aim;         // for RUN_SAMPLE
  SampledElements spots; // for RUN_PROBE
  bool backward;         // the simulator takes atomics' lanes, and a few blocks, from the last
  bool trusted;          // the simulator need not look for races and garbage
  bool sparse_outputs;   // RUN_SAMPLE: a right kernel may leave some elements unwritten
  // If not 0, a full run on the simulator gives up once it is on course to execute more than this.
  uint64_t warp_instruction_budget;
  uint64_t warp_instruction_limit; // on the simulator, a run that executes more is a timeout
  double seconds_limit;            // the same on a GPU
  bool warm_cache; // on a GPU, a timed run finds its tensors in the L2, as far as they fit
} RunOptions;

typedef struct {
  Finding finding;
  bool gave_up;   // the simulator did, for its budget; there is then no other result
  double time_us; // from the first step's start to the last one's end
  // These come from a GPU alone.
  HotLines launches; // each directive's share of the time in which kernels ran, in their order
  double clock_mhz;  // of the SMs; 0 if it is not known
  const char *disturbance; // why the time may be too long, or NULL
  Metrics profile;         // RUN_PROFILE: the counters,
  const char *no_profile;  // or why there are none
  // The rest comes from the simulator alone.
  Counters counters;
  const char *bottleneck; // "dram", "l2", "l1", "shared", "issue", "fp64", "special", "tensor",
                          // "atomics", "latency" or "launch"
  double occupancy;       // resident warps over the most that fit, in the longest launch
  HotLines hot_lines;     // the few with most of the modelled cost, the worst first
  // RUN_PROBE: the request's spots. RUN_SAMPLE: a few elements that the sampled blocks decide.
  SampledElements spots;
} RunResult;
