// verify.h: compares what a kernel has left in its buffers with the reference's output.
#pragma once

#include "eval/judge/test_suite.h"

typedef struct {
  Arena *arena; // for the reason and the dump
  TestSuite *suite;
  TestCase *test_case;    // which is prepared
  DeviceTensors *tensors; // large ones are cleared, to make room for the reference
  uint8_t poison;         // that the outputs held before the run
  Attachments *dump;      // if not NULL, gets the tensors of a wrong result, unless they are large
  bool is_baseline;       // its outputs become the test case's `baseline_outputs`

  const char *reason; // why the outputs are wrong; NULL if they are right
  bool sampled;       // not every element was compared
} Verification;

bool verify_outputs(Verification *verification, Error *err);

// Words for the first wrong tensor of `got`. `poison` is what the outputs held before the run.
const char *verify_explain(Arena *arena, const ReferenceOutput *output, const Array *got,
                           uint8_t poison);
