// monitor.h: what NVML says of the conditions in which a time was taken.
#pragma once

#include "eval/device/cuda/library.h"
#include "eval/device/cuda/nvml_api.h"

#define MONITOR_FUNCTIONS(X)                                                                       \
  X(nvmlInit_v2)                                                                                   \
  X(nvmlShutdown)                                                                                  \
  X(nvmlDeviceGetHandleByUUID)                                                                     \
  X(nvmlDeviceGetClockInfo)                                                                        \
  X(nvmlDeviceGetComputeRunningProcesses_v3)

// One that is zeroed, or could not be opened, sees nothing.
typedef struct {
  struct {
    MONITOR_FUNCTIONS(LIBRARY_FIELD)
  } api;
  nvmlReturn_t (*get_throttling)(nvmlDevice_t device, unsigned long long *reasons);
  nvmlDevice_t device;
  bool shared;       // with another process,
  double next_count; // until this time, when they are counted again
} Monitor;

bool monitor_open(Monitor *out, const char *uuid, Error *err);
void monitor_close(Monitor *monitor);

// Of the SMs, or 0.
unsigned monitor_clock_mhz(const Monitor *monitor);

// What may have disturbed a run that has just ended, and began at that clock; or NULL.
const char *monitor_disturbance(Monitor *monitor, unsigned first_clock_mhz, bool has_idle_python);
