// settings.h: what the stand-in GPU is, and how it fails. See gpu_double.h.
#pragma once

#define SETTINGS_PREFIX "/stand-in/"

// The GPU is small, so that flushing its L2 through the simulator costs little.
#define SETTINGS(X)                                                                                \
  X(gpus, 1)                                                                                       \
  X(odd_gpu, -1) /* the one of another model */                                                    \
  X(arch, 90)                                                                                      \
  X(sm_count, 4)                                                                                   \
  X(l2_bytes, 16384)                                                                               \
  X(memory_mib, 1024)                                                                              \
  X(driver_version, CUDA_VERSION)                                                                  \
  X(virtual_memory, 1)                                                                             \
  X(largest_read, 0)    /* if not 0, copying more bytes than this to the host aborts */            \
  X(patience, 2000000)  /* warp instructions, besides 4096 a warp, after which a launch hangs */   \
  X(jitter, 0)          /* a kernel takes up to this many percent longer */                        \
  X(init_error, 0)      /* what cuInit returns */                                                  \
  X(context_error, 0)   /* what making a context returns */                                        \
  X(doom_error, 0)      /* the sticky error of any kernel with `doomed` in its name */             \
  X(trace_error, 0)     /* what enabling CUPTI's records returns */                                \
  X(dropped_records, 0) /* this many records of graphs are dropped, */                             \
  X(missing_records, 0) /* vanish without being counted as dropped, */                             \
  X(zero_records, 0)    /* or have no timestamps */                                                \
  X(profiler_error, 0)  /* what starting the profiler returns: 35 is no permission */              \
  X(nvml_error, 0)      /* what nvmlInit returns */                                                \
  X(throttle, 0)        /* NVML's bits for the reasons, */                                         \
  X(throttle_period, 1) /* reported at one query in this many */                                   \
  X(no_algorithm, 0)    /* a library has no kernel for any step */                                 \
  X(other_processes, 0)                                                                            \
  X(damaged_driver, 0) /* each of these libraries lacks a function */                              \
  X(old_nvml, 0)                                                                                   \
  X(old_cupti, 0)                                                                                  \
  X(old_cublas, 0)

#define DECLARE_SETTING(name, initial) long name;
typedef struct {
  SETTINGS(DECLARE_SETTING)
} Settings;
#undef DECLARE_SETTING
