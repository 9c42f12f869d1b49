// syscalls.h: confines system calls, with seccomp.
#pragma once

#include <linux/filter.h>

#include "sandbox/policy.h"

bool syscalls_can_be_confined(void);
bool syscalls_build_filter(struct sock_fprog *out, Arena *arena, const SandboxPolicy *policy,
                           Error *err);
bool syscalls_confine(struct sock_fprog filter);
