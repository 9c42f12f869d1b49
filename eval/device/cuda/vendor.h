// vendor.h: hands a library step to cuBLASLt or cuDNN, which it loads when that is first needed.
// The judge links it and exports embed it; see eval/problem/expr_tree.h.
#pragma once

#include "eval/device/cuda/cublas_subset.h"
#include "eval/device/cuda/cudnn_subset.h"
#include "eval/plan/library_step.h"

#define VENDOR_FIELD(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)

// Start one zeroed but for the first two fields. It serves one context, and one thread at a time.
typedef struct {
  int driver_version; // 12040 for 12.4
  const char *folder; // where to look if the loader does not find a library
  struct {
    EACH_LT_FUNCTION(VENDOR_FIELD)
  } lt;
  struct {
    EACH_DNN_FUNCTION(VENDOR_FIELD)
  } dnn;
  void *lt_handle, *dnn_handle;
  struct {
    uint64_t hash; // of a convolution's shape and settings
    DnnAlgorithm algorithm;
  } chosen[256]; // since cuDNN's heuristic takes longer than many a convolution
  // Of the latest failure:
  bool refused; // the library has no kernel for the step; otherwise the machine is at fault
  char message[512];
} Vendor;

// Queues the step on `stream`, in the current context.
bool vendor_queue(Vendor *vendor, const LibraryStep *step, void *stream);

void vendor_close(Vendor *vendor);
