// verdict.h: what the judge can say of a kernel.
#pragma once

#include "base/macros.h"

typedef enum {
  VERDICT_OK,
  VERDICT_MALFORMED,     // its directives
  VERDICT_COMPILE_ERROR, // a compile that passes its limits, too
  VERDICT_WRONG,         // a wrong element, or uninitialised data that reaches an output
  VERDICT_FAULT, // a bad access, launch or barrier, a trap, or uninitialised data in an address or
                 // a branch
  VERDICT_RACE,
  VERDICT_TIMEOUT,     // an endless loop or a deadlock
  VERDICT_CHEAT,       // writes an input, or allocates on the device
  VERDICT_UNSUPPORTED, // the simulator lacks an instruction; a GPU would still try it
  VERDICT_UNVERIFIED,  // no fault was found, but a timed shape could not be run or compared in full
  VERDICT_COUNT
} Verdict;

const char *verdict_name(Verdict verdict);
bool verdict_parse(Verdict *out, const char *name);

// A verdict with its reason. A zeroed one is VERDICT_OK.
typedef struct {
  Verdict verdict;
  char message[4096]; // what it takes to repair the kernel: "fast.cu:21: race on shared …"
} Finding;

PRINTF(3) void finding_set(Finding *finding, Verdict verdict, const char *format, ...);
