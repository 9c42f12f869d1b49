// policy.h: what a confined program may do. A zeroed policy allows the least.
//
// Each layer of the sandbox applies a part of it. A layer's function that takes an arena runs
// before the fork. The others run in the child, where another thread may have held the allocator's
// lock: they only make system calls, and fail with errno set.
#pragma once

#include "base/error.h"
#include "base/str.h"

enum { SANDBOX_FIRST_FD = 3, SANDBOX_MAX_FDS = 8 };

// A list ends with NULL, and may be NULL.
typedef struct {
  // Absolute paths of files, of folders with all that they hold, or patterns ("/dev/nvidia*").
  // Those that do not exist are skipped. "/proc/self" means the confined program.
  const char *const *readable;
  const char *const *writable; // and readable; "/dev/shm" is a private one where that can be had

  // "NAME" passes on the variable if it is set, "NAME=value" sets it. LD_LIBRARY_PATH is always
  // passed on, and the shared libraries in its folders, but no other files there, are readable.
  const char *const *environment;

  const char *const *executable; // and readable
  const char *const *listable;   // folders whose names, and those below, may be read
  const char *scratch;           // a folder in which it may also make folders, and move files

  // The program finds these at SANDBOX_FIRST_FD and up. The caller's copies stay open.
  int fds[SANDBOX_MAX_FDS];
  size_t fd_count;

  // 0 is no limit.
  size_t memory_bytes; // private and writable; address space that is only reserved does not count
  size_t file_bytes;   // of each file that it writes
  int cpu_seconds;

  bool threads;
  bool forks;         // by sandbox_fork
  bool local_sockets; // AF_UNIX streams, to bind and listen on, but never to connect
  bool programs;      // what an interpreter or a compiler needs: other processes, and folders
  bool devices;       // what a driver needs: ioctl, and the placing of memory and threads

  bool unconfined; // start even where this kernel cannot confine files or system calls
} SandboxPolicy;
