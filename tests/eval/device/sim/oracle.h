// oracle.h: runs one PTX instruction on many values, on every vector unit that the host has.
#pragma once

#include "tests/support/test.h"

enum { ORACLE_SAMPLES = 4096 };

typedef struct {
  uint64_t a, b, c, result;
} Trial;

// `code` reads %a, %b and %c and writes %d, each with a suffix for its size: %a16, %b32, %d64. It
// may use the predicate %p. The operands are edge values and seeded random ones of `kinds`, a
// letter each: an (i)nteger, a (s)mall one, a (f)loat, a (d)ouble, or pairs of (h)alves or
// (b)floats. All vector units must give the same results.
const Trial *oracle_try(const char *code, const char *kinds);

// The same for a whole module, whose entry takes the trials and `which`. It lasts as the test does.
typedef struct Oracle Oracle;
Oracle *oracle_open(const char *ptx);
const Trial *oracle_run(Oracle *oracle, const char *name, int which, const char *kinds);

#define FOR_TRIALS(trial, trials)                                                                  \
  for (const Trial *(trial) = (trials), *end = (trial) + ORACLE_SAMPLES; (trial) < end; (trial)++)

// `want` is an expression of a, b and c. The result's low `bits` bits must equal it, or `excuse`,
// which may also use `got` and `wanted`, must hold.
#define ORACLE_UNLESS(code, kinds, bits, want, drop_unfounded_finding)                             \
  FOR_TRIALS (trial, oracle_try(code, kinds)) {                                                    \
    uint64_t a UNUSED = trial->a, b UNUSED = trial->b, c UNUSED = trial->c;                        \
    uint64_t mask = UINT64_MAX >> (64 - (bits)), got = trial->result & mask;                       \
    uint64_t wanted = (uint64_t)(want)&mask;                                                       \
    if (got != wanted && !(drop_unfounded_finding)) oracle_fail(code, trial, wanted);              \
  }
#define ORACLE(code, kinds, bits, want) ORACLE_UNLESS(code, kinds, bits, want, false)

_Noreturn void oracle_fail(const char *code, const Trial *trial, uint64_t wanted);
