// lock.h: lets processes take turns on a GPU, so that none disturbs another's timing.
//
// It is a lock on one byte of a file that all users of the GPU open anyway, the driver's device
// node. It needs no file of its own, holds across users and sandboxes, and ends with its process.
#pragma once

#include <sys/types.h>

#include "base/str.h"

typedef struct {
  int fd; // or -1, and then nothing is locked
  off_t byte;
} GpuLock;

// Locks in the first of `paths`, which ends with NULL, that can be opened. `uuid` picks the byte.
GpuLock gpu_lock_open(const char *const *paths, Str uuid);
void gpu_lock_close(GpuLock *lock);

// Waits for as long as another process holds it.
void gpu_lock_take(const GpuLock *lock);
void gpu_lock_drop(const GpuLock *lock);
