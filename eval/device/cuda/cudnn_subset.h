// cudnn_subset.h: what is used of cudnn.h, which a toolkit lacks and an export does without. It
// serves cuDNN 9. A test holds the numbers and the layout to NVIDIA's header.
#pragma once

#include <stddef.h>

enum {
  DNN_STATUS_BAD_PARAM = 2000, // each is the first of a thousand statuses of its kind
  DNN_STATUS_NOT_SUPPORTED = 3000,
  DNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER = 3005,
  DNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART = 3006,
  DNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING = 3008,
  DNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE = 3009,
  DNN_CONVOLUTION_FWD_ALGO_FFT = 4, // it and those after it are the FFTs and Winograd's
  DNN_CONVOLUTION_BWD_DATA_ALGO_FFT = 2,
  DNN_DATA_FLOAT = 0,
  DNN_DATA_DOUBLE = 1,
  DNN_DATA_HALF = 2,
  DNN_DATA_BFLOAT16 = 9,
  DNN_TENSOR_NCHW = 0,
  DNN_TENSOR_NHWC = 1,
  DNN_CROSS_CORRELATION = 1,
  DNN_TENSOR_OP_MATH = 1,
  DNN_FMA_MATH = 3,
};

// cudnnConvolutionFwdAlgoPerf_t, and that of the backward pass.
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): the layout is cuDNN's
  int algo, status;
  float time;
  size_t memory;
  int determinism, math_type, reserved[3];
} DnnAlgorithm;

// Each returns a cudnnStatus_t.
#define EACH_DNN_FUNCTION(X)                                                                       \
  X(cudnnCreate, void **)                                                                          \
  X(cudnnDestroy, void *)                                                                          \
  X(cudnnSetStream, void *, void *)                                                                \
  X(cudnnCreateTensorDescriptor, void **)                                                          \
  X(cudnnSetTensorNdDescriptor, void *, int, int, const int *, const int *)                        \
  X(cudnnDestroyTensorDescriptor, void *)                                                          \
  X(cudnnCreateFilterDescriptor, void **)                                                          \
  X(cudnnSetFilterNdDescriptor, void *, int, int, int, const int *)                                \
  X(cudnnDestroyFilterDescriptor, void *)                                                          \
  X(cudnnCreateConvolutionDescriptor, void **)                                                     \
  X(cudnnSetConvolutionNdDescriptor, void *, int, const int *, const int *, const int *, int, int) \
  X(cudnnSetConvolutionGroupCount, void *, int)                                                    \
  X(cudnnSetConvolutionMathType, void *, int)                                                      \
  X(cudnnDestroyConvolutionDescriptor, void *)                                                     \
  X(cudnnGetConvolutionForwardAlgorithm_v7, void *, void *, void *, void *, void *, int, int *,    \
    DnnAlgorithm *)                                                                                \
  X(cudnnGetConvolutionBackwardDataAlgorithm_v7, void *, void *, void *, void *, void *, int,      \
    int *, DnnAlgorithm *)                                                                         \
  X(cudnnConvolutionForward, void *, const void *, void *, const void *, void *, const void *,     \
    void *, int, void *, size_t, const void *, void *, void *)                                     \
  X(cudnnConvolutionBackwardData, void *, const void *, void *, const void *, void *,              \
    const void *, void *, int, void *, size_t, const void *, void *, void *)                       \
  X(cudnnAddTensor, void *, const void *, void *, const void *, const void *, void *, void *)
