// nvml_api.h: the little of NVML that is used. The library comes with every driver, but its header
// is missing from many toolkits; where there is one, it stands in for the declarations below.
#pragma once

#if __has_include(<nvml.h>)
#include <nvml.h>
#else

typedef enum { NVML_SUCCESS = 0, NVML_ERROR_INSUFFICIENT_SIZE = 7 } nvmlReturn_t;
typedef enum { NVML_CLOCK_SM = 1 } nvmlClockType_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct nvmlProcessInfo_st nvmlProcessInfo_t;

nvmlReturn_t nvmlInit_v2(void);
nvmlReturn_t nvmlShutdown(void);
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device);
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock);
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *infoCount,
                                                     nvmlProcessInfo_t *infos);
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *clocksEventReasons);

#endif
