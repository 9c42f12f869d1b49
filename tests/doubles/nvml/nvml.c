// nvml.c: the stand-in for NVML.
#include <stdio.h>
#include <string.h>

#include "tests/doubles/cuda/stand_in.h"

#pragma GCC visibility push(default)
#include "eval/device/cuda/nvml_api.h"
#pragma GCC visibility pop

enum { NOT_FOUND = 6, CLOCK_MHZ = 1755, IDLE_REASON = 1 };

struct nvmlDevice_st {
  long throttle_queries;
};

static struct nvmlDevice_st the_device;
static int users;

nvmlReturn_t nvmlInit_v2(void) {
  users += !stand_in_settings()->nvml_error;
  return (nvmlReturn_t)stand_in_settings()->nvml_error;
}

nvmlReturn_t nvmlShutdown(void) {
  REQUIRE(users > 0);
  users--;
  return NVML_SUCCESS;
}

static bool spells(const char *text, CUuuid uuid) {
  char pattern[] = "GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  for (size_t digit = 0; digit < 2 * sizeof uuid.bytes; digit++) {
    int value = (uint8_t)uuid.bytes[digit / 2] >> (digit % 2 ? 0 : 4) & 15;
    pattern[strcspn(pattern, "x")] = "0123456789abcdef"[value];
  }
  return strcmp(text, pattern) == 0;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
  REQUIRE(users > 0);
  *device = NULL;
  for (int i = 0; i < stand_in_settings()->gpus; i++)
    if (spells(uuid, stand_in_uuid(i))) *device = &the_device;
  return *device ? NVML_SUCCESS : (nvmlReturn_t)NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock) {
  REQUIRE(users > 0 && device == &the_device && type == NVML_CLOCK_SM);
  *clock = CLOCK_MHZ;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *infoCount,
                                                     nvmlProcessInfo_t *infos) {
  REQUIRE(users > 0 && device == &the_device && *infoCount == 0 && !infos);
  *infoCount = 1 + (unsigned)stand_in_settings()->other_processes;
  return NVML_ERROR_INSUFFICIENT_SIZE;
}

// NOLINTNEXTLINE(readability-redundant-declaration): not every header has the old name
__attribute__((visibility("default"))) nvmlReturn_t
nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t, unsigned long long *)
    __attribute__((alias("get_reasons")));

static nvmlReturn_t get_reasons(nvmlDevice_t device, unsigned long long *clocksEventReasons) {
  REQUIRE(users > 0 && device == &the_device);
  const Settings *settings = stand_in_settings();
  bool now = device->throttle_queries++ % settings->throttle_period == 0;
  *clocksEventReasons = IDLE_REASON | (now ? settings->throttle : 0);
  return NVML_SUCCESS;
}

MAY_BE_MISSING(nvmlDeviceGetCurrentClocksEventReasons, get_reasons, old_nvml);
