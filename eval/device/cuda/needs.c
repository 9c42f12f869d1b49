#include "eval/device/cuda/needs.h"

#include <stddef.h>

const char *const cuda_writable[] = {
    "/dev/nvidia*",
    "/dev/dxg",        // the GPU under WSL
    "/dev/shm",        // the segments of the driver
    "/proc/self/task", // the driver names its threads
    NULL,
};

const char *const cuda_readable[] = {
    "/proc/self",
    "/dev/random",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/devices",
    "/proc/driver/nvidia*",
    "/proc/meminfo",
    "/proc/modules",
    "/proc/sys/kernel/osrelease",
    "/proc/sys/vm/mmap_min_addr",
    "/sys/bus/pci/devices",
    "/sys/devices/pci*",
    "/sys/devices/system",
    "/sys/module/nvidia*",
    "/usr/lib/wsl",
    "/usr/local/cuda*/compat", // a newer driver library for an older kernel module
    "/usr/local/nvidia",       // where Kubernetes mounts the driver
    "/run/opengl-driver",      // and where NixOS does
    NULL,
};

const char *const cuda_variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                      "LD_LIBRARY_PATH", NULL};
