// needs.h: what NVIDIA's libraries touch, for a sandbox's policy.
//
// They also need threads, ioctl, memfd_create, AF_UNIX sockets and terabytes of address space (so
// no RLIMIT_AS), and the libraries of the system, of LD_LIBRARY_PATH and of the toolkit.
#pragma once

// Each list ends with NULL. A path is a pattern for glob(3), and may match nothing.
extern const char *const cuda_readable[], *const cuda_writable[];
extern const char *const cuda_variables[]; // of the environment, to pass on
