// process.h: what a process would otherwise inherit.
#pragma once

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
