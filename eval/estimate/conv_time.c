// cuDNN works out most convolutions as an implicit GEMM with padded channels, and loses time on
// moving the channels last or on gathering them. Depthwise filters have a direct kernel.
#include "eval/estimate/conv_time.h"

#include <math.h>

#include "eval/estimate/gemm_time.h"

enum { VECTOR_BYTES = 16, TILE_COLUMNS = 64, LAYOUT_KERNELS = 2 };
enum { DEPTHWISE_SETUP = 30 }; // the taps that an output's indices cost as much as

// The fastest float32 kernels without tensor cores. No public data covers this.
#define PLAIN_SHARE 0.7

// Fitted by bench_library to half of KernelBench's published times on an H100.
const ConvConstants CONV_CONSTANTS = {{0.511, 0.993}, {0.45, 0.613}, {0.464, 0.982},
                                      {0.309, 0.255}, 0.0874,        0.601};

static double rounded_up(double size, double step) {
  return ceil(size / step) * step;
}

static ConvShares shares_of(const ConvWork *w, const ConvConstants *c) {
  if (w->transposed) return w->strided ? c->strided_transposed : c->transposed;
  return w->channels_last || w->taps == 1 ? c->channels_last : c->channels_first;
}

double conv_us(const ConvWork *w, const Chip *chip, const ConvConstants *c) {
  const GemmConstants *gemm = gemm_constants(chip);
  double size = (double)dtype_info(w->dtype)->size, outputs = w->groups * w->places * w->filters;
  double byte_us = 1e6 / chip->bandwidth, launch = gemm->launch_us;
  double bias = w->has_bias ? launch + 2 * outputs * size * byte_us / c->bias_share : 0;
  if (w->groups > 1 && w->channels == 1) {
    double flops = 2 * outputs * (w->taps + DEPTHWISE_SETUP);
    return launch + hypot(1e6 * flops / chip->peak_flops[DTYPE_FLOAT32] / c->depthwise_share,
                          w->dram_bytes * byte_us / gemm->dram_share);
  }
  bool on_tensor_cores = w->tf32 || size < 4;
  ConvShares shares = shares_of(w, c);
  GemmWork work = {w->groups,
                   w->places,
                   rounded_up(w->filters, TILE_COLUMNS),
                   rounded_up(w->channels, on_tensor_cores ? VECTOR_BYTES / size : 1) * w->taps,
                   w->dtype,
                   w->dtype,
                   .tf32 = w->tf32};
  double compute =
      (gemm_us(&work, chip, gemm) - launch) / (on_tensor_cores ? shares.compute : PLAIN_SHARE);
  int kernels = 1 + (on_tensor_cores && !w->channels_last && w->taps > 1 ? LAYOUT_KERNELS : 0);
  return kernels * launch + hypot(compute, w->dram_bytes * byte_us / shares.memory) + bias;
}
