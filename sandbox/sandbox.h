// sandbox.h: runs a program that is not trusted. docs/sandbox.md says what each layer stops.
//
// A confined program reads only itself, shared libraries, its own folder in /proc and what its
// policy names. It connects to nothing, signals no other process, gets no Ctrl-C from the terminal,
// and dies with the thread that started it. A zeroed policy allows the least.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/str.h"
#include "sandbox/policy.h"

typedef struct {
  pid_t pid;  // 0 once it is stopped
  int output; // holds the first MiB of its stdout and stderr
} Sandbox;

// Starts the program at the absolute path argv[0]; `argv` ends with NULL. If a layer that this
// kernel has cannot be applied, nothing runs.
bool sandbox_spawn(Sandbox *out, const SandboxPolicy *policy, const char *const *argv, Error *err);

bool sandbox_is_running(const Sandbox *sandbox);

// The memory that it has touched. For a program that maps far more than it touches, watching this
// takes the place of `memory_bytes`.
size_t sandbox_resident_bytes(const Sandbox *sandbox);

typedef struct {
  int status, signal; // its exit status, or else the signal that ended it
  // "exited with status 3" or "was ended by signal 11 (Segmentation fault)", then a colon and the
  // last lines of its output, if any. Safe to print.
  char description[2048];
} SandboxEnd;

// Kills the program and all that it forked, unless it has ended, and waits for it. `end` may be
// NULL. Does nothing to a sandbox that is zeroed or stopped.
void sandbox_stop(SandboxEnd *end, Sandbox *sandbox);

// A line for the user about each layer that this kernel lacks; none if it has them all.
Texts sandbox_missing_layers(Arena *arena);

// For a confined program whose policy allows forks: like fork, but the child dies with its parent
// and can do only what both that policy and `narrower` allow. It opens no file, not even a library,
// that `narrower` does not name. It keeps stdin, stdout, stderr and `narrower`'s descriptors, under
// their old numbers. Its memory limit counts from what it inherits.
pid_t sandbox_fork(const SandboxPolicy *narrower, Error *err);
