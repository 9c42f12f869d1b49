// device.h: something that runs kernels. The judge knows no more of a device than this.
//
// A false return, or NULL, means that the device failed. What a kernel does wrong is a Finding.
#pragma once

#include "eval/binary.h"
#include "eval/chip.h"
#include "eval/counters.h"
#include "eval/fill.h"
#include "eval/metrics.h"
#include "eval/moments.h"
#include "eval/step.h"
#include "eval/verdict.h"

typedef struct Device Device;

// A Binary that a device has loaded. Each device defines its own behind this pointer.
typedef struct Module Module;

// Device memory, aligned to 256 bytes. A device may keep more behind these fields.
typedef struct {
  uint64_t address;
  size_t size; // may be 0
} Allocation;

typedef enum {
  ACCESS_INPUT,   // writing it is a cheat
  ACCESS_INOUT,   // initialised, and may be written
  ACCESS_OUTPUT,  // garbage when the run starts
  ACCESS_SCRATCH, // the same, and nobody reads it afterwards
} Access;

// The memory that a run may touch.
typedef struct {
  const char *name;
  Dtype dtype; // so that a message can say `x[1024]`
  Access access;
  Allocation *memory;
} Binding;

typedef enum {
  RUN_CHECK,   // in full; the time is not wanted, nor the counters of memory
  RUN_TIME,    // in full, once, from a cold L2
  RUN_SAMPLE,  // simulator only: a few blocks, scaled up to the grid; outputs are left incomplete
  RUN_PROBE,   // simulator only: the blocks that it takes to give the request's spots their values
  RUN_PROFILE, // GPU only: RUN_TIME, then again for hardware counters; outputs are left incomplete
} RunMode;

// What a RUN_SAMPLE is for. Each leaves out some of what the one before it gives.
typedef enum {
  SAMPLE_FOR_TIME,
  SAMPLE_FOR_SPOTS, // no time, nor the counters of memory; fewer blocks where they are long
  SAMPLE_FOR_COST,  // no spots
} SampleAim;

// One element of an output, in a run that leaves the rest incomplete.
typedef struct {
  size_t binding;
  uint64_t index;
  bool known;    // a full run would leave `bits` there
  uint64_t bits; // its low bytes are the element
} SampledElement;

typedef VEC(SampledElement) SampledElements;

// Before each run the device fills outputs and scratch with `poison`, and gives the module's
// variables their initial values.
typedef struct {
  RunMode mode;
  Module *module;
  const Binding *bindings;
  size_t binding_count;
  const Step *steps;
  size_t step_count;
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
} RunRequest;

typedef struct {
  int line;
  double share; // 0 to 1
} HotLine;

typedef VEC(HotLine) HotLines;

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

// The judge's rule, as eval/judge/compare/tolerance.h gives it, for one dense tensor. An element
// agrees if |got − want| ≤ rtol·|want − before| + least + spread, and an ulp of `want` if there is
// a `before`.
typedef struct {
  Dtype dtype;
  Allocation *got, *want;
  Allocation *before, *spread; // each may be NULL; the second holds doubles
  double rtol, least;
} Comparison;

// Of all the elements. Doubt says nothing sure; no allowance mends one that is not finite.
typedef enum { AGREEMENT_SURE, AGREEMENT_DOUBTFUL, AGREEMENT_HOPELESS } Agreement;

// c[batch, m, n] = a[batch, m, k] × b[batch, k, n], dense and row-major.
typedef struct {
  Dtype dtype, result_dtype;
  int batch, m, n, k;
  bool a_transposed, b_transposed; // its last two dimensions are the other way round
  Allocation *a, *b, *c;
} Gemm;

typedef struct {
  void (*close)(Device *device);

  // The binary must outlive the module. If the device cannot take it, `*out` is NULL and
  // `finding` says why.
  bool (*load)(Module **out, Finding *finding, Device *device, const Binary *binary, Error *err);
  void (*unload)(Device *device, Module *module);

  // How many blocks of this size are resident on one SM; 0 if not even one fits.
  bool (*occupancy)(int *out, Device *device, Module *module, size_t entry, uint32_t threads,
                    uint32_t shared_bytes, Error *err);

  // What released memory held cannot be seen again.
  Allocation *(*allocate)(Device *device, size_t size, Error *err);
  void (*release)(Device *device, Allocation *memory);
  bool (*fill)(Device *device, Allocation *memory, const Fill *fill, Error *err);
  bool (*write)(Device *device, Allocation *memory, size_t offset, Str bytes, Error *err);
  bool (*read)(void *out, Device *device, Allocation *memory, size_t offset, size_t size,
               Error *err);

  bool (*run)(RunResult *out, Arena *arena, Device *device, const RunRequest *request, Error *err);

  // These keep large tensors off the host. They are NULL where that gains nothing.
  bool (*copy)(Device *device, Allocation *to, Allocation *from, Error *err);
  bool (*compare)(Agreement *out, Device *device, const Comparison *comparison, Error *err);
  // Of `want − before`.
  bool (*summarize)(Moments *out, Device *device, const Comparison *tensor, Error *err);
  // Raises each of the tensor's spreads to how far the other's `want − before` is from its own.
  bool (*widen)(Device *device, const Comparison *tensor, const Comparison *other, Error *err);

  // Has cuBLAS work out a product, and times it as a run is timed: 0 if there is no cuBLAS, or it
  // has no such product. NULL on the simulator.
  bool (*multiply)(double *time_us, Device *device, const Gemm *product, bool warm_cache,
                   Error *err);

  // Keeps other users off a GPU while `work` has another process use it. `conditions`, which may be
  // NULL, gets the clock and the disturbance. NULL on the simulator.
  bool (*lend)(RunResult *conditions, Device *device, bool (*work)(void *context, Error *err),
               void *context, Error *err);
} DeviceOps;

typedef struct {
  char id[96];   // "sim:h100" or "cuda:0"; through a queue, the kind of chip
  bool measured; // otherwise its times are modelled
  Chip chip;
} DeviceInfo;

struct Device {
  const DeviceOps *ops;
  DeviceInfo info;
  // A fault or a hang has spoilt this process: only unload, release and close still work, and
  // they return at once.
  bool lost;
  bool has_guest; // a process that it is lent to stays on the GPU, idle, and disturbs nothing
};
