#include "eval/device/cuda/monitor.h"

#include <math.h>

#include "base/clock.h"

// Boost moves the clock in steps of under 1%, all the time.
static const double steady_clock = 0.02;

// Counting processes can take milliseconds.
static const double seconds_between_counts = 0.5;

// NVML's nvmlClocksEventReason… bits, but for those that the user chose or that mean idleness.
static const struct {
  unsigned long long bits;
  const char *what;
} throttles[] = {
    {0x20 | 0x40, "the GPU slowed down because it was too hot"},
    {0x04, "the GPU slowed down to keep to its power limit"},
    {0x08 | 0x80, "the GPU's hardware slowed it down"},
};

bool monitor_open(Monitor *out, const char *uuid, Error *err) {
  static const char *const symbols[] = {MONITOR_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  // Release 535 renamed it.
  static const char *const new_name[] = {"nvmlDeviceGetCurrentClocksEventReasons", NULL};
  static const char *const old_name[] = {"nvmlDeviceGetCurrentClocksThrottleReasons", NULL};
  *out = (Monitor){0};
  void *library = library_open("libnvidia-ml.so.1", err);
  if (!library || !library_bind(&out->api, library, symbols, err) ||
      !(library_bind(&out->get_throttling, library, new_name, err) ||
        library_bind(&out->get_throttling, library, old_name, err)))
    return false;
  nvmlReturn_t result = out->api.nvmlInit_v2();
  if (result != NVML_SUCCESS)
    return FAIL(err, ERROR_ENVIRONMENT, "nvmlInit failed with %d; does nvidia-smi work?", result);
  if (out->api.nvmlDeviceGetHandleByUUID(uuid, &out->device) == NVML_SUCCESS) return true;
  out->device = NULL;
  out->api.nvmlShutdown();
  return FAIL(err, ERROR_ENVIRONMENT, "it does not list this GPU, which may be a part of one");
}

void monitor_close(Monitor *monitor) {
  if (monitor->device) monitor->api.nvmlShutdown();
  monitor->device = NULL;
}

unsigned monitor_clock_mhz(const Monitor *monitor) {
  unsigned mhz;
  bool known = monitor->device && monitor->api.nvmlDeviceGetClockInfo(
                                      monitor->device, NVML_CLOCK_SM, &mhz) == NVML_SUCCESS;
  return known ? mhz : 0;
}

static bool is_shared(Monitor *monitor, bool has_idle_python) {
  if (clock_now() < monitor->next_count) return monitor->shared;
  unsigned count = 0;
  nvmlReturn_t result =
      monitor->api.nvmlDeviceGetComputeRunningProcesses_v3(monitor->device, &count, NULL);
  monitor->shared = result == NVML_ERROR_INSUFFICIENT_SIZE && count > 1u + has_idle_python;
  monitor->next_count = clock_now() + seconds_between_counts;
  return monitor->shared;
}

const char *monitor_disturbance(Monitor *monitor, unsigned first_clock_mhz, bool has_idle_python) {
  if (!monitor->device) return NULL;
  unsigned long long reasons;
  if (monitor->get_throttling(monitor->device, &reasons) != NVML_SUCCESS) reasons = 0;
  for (size_t i = 0; i < COUNT(throttles); i++)
    if (reasons & throttles[i].bits) return throttles[i].what;
  if (fabs((double)monitor_clock_mhz(monitor) - first_clock_mhz) > steady_clock * first_clock_mhz)
    return "the GPU's clock was changing";
  return is_shared(monitor, has_idle_python) ? "another process was using the GPU" : NULL;
}
