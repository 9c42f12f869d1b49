// baseline.h: what a speedup is measured against.
#pragma once

#include "base/json.h"

typedef enum {
  BASELINE_KERNEL,      // the problem's baseline.cu, or else its reference.cu
  BASELINE_CUBLAS,      // such a file, if it only calls that library
  BASELINE_CUDNN,       // likewise
  BASELINE_LIBRARIES,   // such a file, if it has library steps among others
  BASELINE_EAGER,       // PyTorch as it is
  BASELINE_COMPILED,    // PyTorch under torch.compile
  BASELINE_EAGER_ALONE, // PyTorch as it is, since torch.compile failed
  BASELINE_NONE,        // nothing has a time on this device, so there is no speedup
  BASELINE_COUNT
} Baseline;

static inline bool baseline_is_kernel_file(Baseline baseline) {
  return baseline < BASELINE_EAGER;
}

// "kernel", "cublas", "cudnn", "libraries", "torch_eager", "torch_compile" or "none".
const char *baseline_name(Baseline baseline);

// Its name as `baseline`, and `compile_failed`. An object with no `baseline` has BASELINE_KERNEL.
void baseline_to_json(cJSON *object, Baseline baseline);
bool baseline_from_json(Baseline *out, const cJSON *object);

// For people, to follow a speedup: "the baseline kernel" or "torch.compile".
const char *baseline_title(Baseline baseline);
