// torch_time.h: how long the kernels that PyTorch launches would take, back to back.
// docs/pytorch.md gives the model's error.
#pragma once

#include "eval/estimate/conv_time.h"
#include "eval/problem/spec.h"

// The kinds of kernel of eval/python/host/kernels.py, but for the libraries' GEMM and convolution.
// clang-format off
#define TORCH_KINDS(X) \
  X(stream) X(strided) X(reduce) X(scan) X(softmax) X(spatial_softmax) X(norm) X(batch_norm) \
  X(pool) X(attention) X(recurrent) X(fused)
// clang-format on

typedef struct {
  double memory_share, compute_share; // of the chip's bandwidth, and of its rate in float32
  double rows_per_sm;                 // that a kernel with a block for each row needs to reach them
} KindConstants;

#define DECLARE_KIND(name) KindConstants name;
typedef struct {
  ConvConstants conv;
  TORCH_KINDS(DECLARE_KIND)
} TorchConstants;
#undef DECLARE_KIND

TorchConstants torch_constants(void);

// In microseconds. `kernels` is a list from that file, and may come from a sandbox. The result is
// finite, and 0 for an empty list.
double torch_us(const cJSON *kernels, const Chip *chip, Tf32 tf32, const TorchConstants *constants);
