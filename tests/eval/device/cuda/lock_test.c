#include "eval/device/cuda/lock.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

// Whether another process gets the lock on `uuid` within `milliseconds`.
static bool other_gets(const char *const *paths, const char *uuid, int milliseconds) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  pid_t child = fork();
  if (child == 0) {
    GpuLock lock = gpu_lock_open(paths, str_of(uuid));
    gpu_lock_take(&lock);
    _exit(0);
  }
  close(ends[1]);
  bool ended = poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, milliseconds) == 1;
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
  close(ends[0]);
  return ended;
}

TEST(processes_take_turns_on_one_gpu_but_not_on_two) {
  const char *paths[] = {"/nowhere", test_write(test_folder(), "node", ""), NULL};
  GpuLock lock = gpu_lock_open(paths, str_of("first"));
  gpu_lock_take(&lock);
  assert_false(other_gets(paths, "first", 100));
  assert_true(other_gets(paths, "second", 10000));
  gpu_lock_drop(&lock);
  assert_true(other_gets(paths, "first", 10000));
  assert_true(other_gets(paths, "first", 10000)); // the last one ended with it held
  gpu_lock_close(&lock);
}
