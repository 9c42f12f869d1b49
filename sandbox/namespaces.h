// namespaces.h: hides other processes, the network and shared memory.
#pragma once

#include <sys/types.h>

#include "sandbox/policy.h"

#define SHARED_MEMORY "/dev/shm"

typedef struct {
  unsigned long flags; // for clone
  const char *uid_map, *gid_map;
  bool hides_shared_memory; // behind an empty folder
} Namespaces;

// The most that this process can make and set up.
Namespaces namespaces_available(Arena *arena, bool hides_shared_memory);

// Like fork.
pid_t namespaces_fork(const Namespaces *namespaces);
bool namespaces_set_up(const Namespaces *namespaces);
