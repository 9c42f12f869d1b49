// conv_time.h: how long cuDNN would take over a convolution. docs/libraries.md gives the error.
#pragma once

#include "eval/chip.h"

// As the GEMM that it implies, for each group.
typedef struct {
  double groups, places, filters, channels;
  double taps; // that reach one place of the output, on average
  Dtype dtype;
  bool tf32, transposed, strided, channels_last, has_bias;
  double dram_bytes; // as in a GemmWork
} ConvWork;

// Of cuBLAS's rate on the same GEMM, and of the memory's bandwidth.
typedef struct {
  double compute, memory;
} ConvShares;

typedef struct {
  ConvShares channels_last, channels_first, transposed, strided_transposed;
  double depthwise_share; // of the peak of float32
  double bias_share;      // of the bandwidth
} ConvConstants;

extern const ConvConstants CONV_CONSTANTS;

// In microseconds, with its launches.
double conv_us(const ConvWork *work, const Chip *chip, const ConvConstants *constants);
