// rig.h: drives a Device by hand, in a process of its own, since a fault spoils a GPU's process.
#pragma once

#include "eval/device/cuda/cuda_device.h"
#include "eval/device/sim_ops.h"
#include "tests/support/test.h"

typedef struct {
  CudaConfig config;
  Device *device;
  Module *module; // the last one loaded
  VEC(Binding) bindings;
  VEC(Step) steps;
  RunRequest request; // what rig_request does not fill in
  CacheState cache;
} Rig;

typedef enum {
  RIG_SIM,
  RIG_CUDA, // the stand-in; or the real GPU, if the variable KERNELITE_TEST_GPU is set
  RIG_STAND_IN,
  RIG_UNOPENED, // the stand-in's libraries, but no device yet
} RigKind;

void rig_register(const char *name, void (*body)(Rig *rig), RigKind kind, const char *settings);

#define RIG_TEST(name, registrations)                                                              \
  static void name(Rig *rig);                                                                      \
  __attribute__((constructor)) static void register_##name(void) {                                 \
    registrations;                                                                                 \
  }                                                                                                \
  static void name(Rig *rig)

// A test of what every device does.
#define DEVICE_TEST(name)                                                                          \
  RIG_TEST(name, (rig_register("sim: " #name, name, RIG_SIM, ""),                                  \
                  rig_register("cuda: " #name, name, RIG_CUDA, "patience=20000")))

// Tests of the cuda device on a stand-in with these settings, after and before it is opened.
#define GPU_TEST(name, settings) RIG_TEST(name, rig_register(#name, name, RIG_STAND_IN, settings))
#define OPEN_TEST(name, settings) RIG_TEST(name, rig_register(#name, name, RIG_UNOPENED, settings))

// Compiles "k.cu". `entries` names its functions, with a space between.
const Binary *rig_compile(Rig *rig, const char *source, const char *entries);

// Compiles as rig_compile does, and loads the result.
void rig_load(Rig *rig, const char *source, const char *entries);

// Adds a buffer of `count` ints and returns its address. One that is initialised holds 0, 1, 2, …
uint64_t rig_bind(Rig *rig, const char *name, Access access, size_t count);

// Adds a step, whose line is its number from 1.
LaunchStep *rig_launch(Rig *rig, size_t entry, uint32_t blocks, uint32_t threads,
                       const uint64_t values[4]);
#define ARGS(...) ((const uint64_t[4]){__VA_ARGS__})
void rig_pass_map(LaunchStep *launch, size_t index, TensorMap map);
void rig_zero(Rig *rig, size_t binding);

// The steps so far, over the bindings so far.
const RunRequest *rig_request(Rig *rig);

typedef enum { RIG_CHECKED, RIG_TIMED } RigRun;

// On either device; on the simulator a timed run has only a finding and a time. False if the device
// fails, as `test_error` then says.
bool rig_try(GpuTiming *out, Rig *rig, RigRun kind);

// Runs the steps, which must end with this verdict.
GpuTiming rig_run(Rig *rig, RigRun kind, Verdict verdict);

void assert_verdict(const Finding *finding, Verdict verdict);

const int *rig_read(Rig *rig, size_t binding);
