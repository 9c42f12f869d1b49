#include "eval/device/cuda/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"

GpuLock gpu_lock_open(const char *const *paths, Str uuid) {
  GpuLock lock = {.fd = -1, .byte = (off_t)(hash_u64(uuid) >> 2)};
  for (; *paths && lock.fd < 0; paths++) lock.fd = open(*paths, O_RDWR | O_CLOEXEC);
  return lock;
}

void gpu_lock_close(GpuLock *lock) {
  if (lock->fd >= 0) close(lock->fd);
  lock->fd = -1;
}

// A kernel that cannot lock a device node is no reason to stop: the monitor still sees company.
static void set_lock(const GpuLock *lock, short type) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = lock->byte, .l_len = 1};
  while (lock->fd >= 0 && fcntl(lock->fd, F_OFD_SETLKW, &range) < 0 && errno == EINTR) continue;
}

void gpu_lock_take(const GpuLock *lock) {
  set_lock(lock, F_WRLCK);
}

void gpu_lock_drop(const GpuLock *lock) {
  set_lock(lock, F_UNLCK);
}
