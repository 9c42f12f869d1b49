// process.h: what a process would otherwise inherit.
#pragma once

#include <sys/types.h>

#include "sandbox/policy.h"

char *const *process_environment(Arena *arena, const SandboxPolicy *policy);

// The private writable memory of this process, in bytes.
bool process_measure_memory(size_t *out, Arena *arena, Error *err);

bool process_detach(void);
bool process_drop_privileges(void);
bool process_limit(const SandboxPolicy *policy, size_t inherited_bytes);

// Makes fds[i] descriptor i, and closes all others.
bool process_renumber_fds(int *fds, int count);

// Closes all but these and the standard three.
void process_keep_fds(const int *fds, size_t count);

// Writes one of the kernel's settings under /proc.
bool process_set(const char *path, const char *value);

#define SHARED_MEMORY "/dev/shm"

// They hide other processes, the network and shared memory.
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
