// conv_time.h: how long cuDNN would take over a convolution. docs/libraries.md gives the error.
#pragma once

#include "eval/chip.h"

// As the GEMM that it implies, for each group.
typedef struct {
  double groups, places, filters, channels;
  double taps; // that reach one place of the output, on average
  Dtype dtype;
  bool tf32, transposed, channels_last, has_bias;
  double input_bytes; // with the filter's
  double dram_bytes;  // as in a GemmWork
} ConvWork;

// Each is a share of a rate: of cuBLAS's on the same GEMM, or of the chip's.
typedef struct {
  double tensor_share, transposed_share; // of cuBLAS's, in an implicit GEMM on the tensor cores
  double plain_share;                    // of cuBLAS's without them
  double depthwise_share;                // of the peak of float32
  double layout_share, bias_share;       // of the bandwidth, to move channels and to add a bias
} ConvConstants;

extern const ConvConstants CONV_CONSTANTS;

// In microseconds, with its launches.
double conv_us(const ConvWork *work, const Chip *chip, const ConvConstants *constants);
