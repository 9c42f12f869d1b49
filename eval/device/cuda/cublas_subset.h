// cublas_subset.h: what is used of cublasLt.h, which a toolkit may lack and an export does without.
// It serves CUDA 12 and 13. A test holds the numbers and the layout to NVIDIA's header.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
  LT_INVALID_VALUE = 7, // statuses
  LT_ARCH_MISMATCH = 8,
  LT_NOT_SUPPORTED = 15,
  LT_R_32F = 0, // data types
  LT_R_64F = 1,
  LT_R_16F = 2,
  LT_R_16BF = 14,
  LT_R_8F_E4M3 = 28,
  LT_R_8F_E5M2 = 29,
  LT_COMPUTE_32F = 68,
  LT_COMPUTE_64F = 70,
  LT_COMPUTE_32F_FAST_TF32 = 77,
  LT_DESC_TRANSA = 3, // attributes of an operation
  LT_DESC_TRANSB = 4,
  LT_DESC_EPILOGUE = 7,
  LT_DESC_BIAS_POINTER = 8,
  LT_EPILOGUE_RELU = 2,
  LT_EPILOGUE_BIAS = 4,
  LT_EPILOGUE_GELU = 32,
  LT_LAYOUT_BATCH_COUNT = 5, // attributes of a matrix
  LT_LAYOUT_STRIDED_BATCH_OFFSET = 6,
  LT_PREF_MAX_WORKSPACE_BYTES = 1, // attributes of a preference
  LT_PREF_REDUCTION_SCHEME_MASK = 3,
  LT_PREF_MIN_ALIGNMENT_A_BYTES = 5, // those of B, C and D follow
  LT_REDUCTION_SCHEME_COMPUTE_TYPE = 2,
};

typedef struct {
  uint64_t algo[8];
  size_t workspace_size;
  int state;
  float waves_count;
  int reserved[4];
} LtHeuristic;

// Each returns a cublasStatus_t.
#define EACH_LT_FUNCTION(X)                                                                        \
  X(cublasLtCreate, void **)                                                                       \
  X(cublasLtDestroy, void *)                                                                       \
  X(cublasLtMatmulDescCreate, void **, int, int)                                                   \
  X(cublasLtMatmulDescSetAttribute, void *, int, const void *, size_t)                             \
  X(cublasLtMatmulDescDestroy, void *)                                                             \
  X(cublasLtMatrixLayoutCreate, void **, int, uint64_t, uint64_t, int64_t)                         \
  X(cublasLtMatrixLayoutSetAttribute, void *, int, const void *, size_t)                           \
  X(cublasLtMatrixLayoutDestroy, void *)                                                           \
  X(cublasLtMatmulPreferenceCreate, void **)                                                       \
  X(cublasLtMatmulPreferenceSetAttribute, void *, int, const void *, size_t)                       \
  X(cublasLtMatmulPreferenceDestroy, void *)                                                       \
  X(cublasLtMatmulAlgoGetHeuristic, void *, void *, void *, void *, void *, void *, void *, int,   \
    LtHeuristic *, int *)                                                                          \
  X(cublasLtMatmul, void *, void *, const void *, const void *, void *, const void *, void *,      \
    const void *, const void *, void *, void *, void *, const void *, void *, size_t, void *)
