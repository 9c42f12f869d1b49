// vectorised.h: for a function whose loops gain from wide vectors.
#pragma once

// It is compiled for each vector unit, and the loader picks for the host. All must give the same
// bits. Only GCC, from version 12, can ask for AVX-512 as a whole.
#if defined(__x86_64__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
