// cuDNN takes the fastest of three ways: an implicit GEMM on the tensor cores, for which the
// channels must be last and padded; one without them, on any layout; and a direct kernel for
// depthwise filters.
#include "eval/estimate/conv_time.h"

#include <math.h>

#include "eval/estimate/gemm_time.h"

enum { VECTOR_BYTES = 16, TILE_COLUMNS = 32, LAYOUT_KERNELS = 3 };

// Fitted by bench/kernelbench/times.py to KernelBench's published times on an H100.
const ConvConstants CONV_CONSTANTS = {0.7, 0.6, 0.5, 0.1, 0.7, 0.8};

static double rounded_up(double size, double step) {
  return ceil(size / step) * step;
}

double conv_us(const ConvWork *w, const Chip *chip, const ConvConstants *c) {
  const GemmConstants *gemm = gemm_constants(chip);
  double size = (double)dtype_info(w->dtype)->size, launch = gemm->launch_us;
  double byte_us = 1e6 / chip->bandwidth, output_bytes = w->groups * w->places * w->filters * size;
  double memory = w->dram_bytes * byte_us / gemm->dram_share;
  GemmWork work = {w->groups,
                   w->places,
                   rounded_up(w->filters, TILE_COLUMNS),
                   w->channels * w->taps,
                   size < 4 ? DTYPE_FLOAT32 : w->dtype,
                   .result = w->dtype};
  double best = hypot((gemm_us(&work, chip, gemm) - launch) / c->plain_share, memory);
  if (w->channels == 1 || w->filters == 1) {
    double flops = 2 * w->groups * w->places * w->filters * work.k;
    best =
        fmin(best, hypot(1e6 * flops / chip->peak_flops[work.dtype] / c->depthwise_share, memory));
  } else if (w->tf32 || size < 4) {
    work.k = rounded_up(w->channels, VECTOR_BYTES / size) * w->taps;
    work.dtype = w->dtype, work.tf32 = w->tf32;
    double share = w->transposed ? c->transposed_share : c->tensor_share;
    double layout =
        LAYOUT_KERNELS * launch + 2 * (w->input_bytes + output_bytes) * byte_us / c->layout_share;
    best = fmin(best, hypot((gemm_us(&work, chip, gemm) - launch) / share, memory) +
                          (w->channels_last ? 0 : layout));
  }
  return launch + best + (w->has_bias ? launch + 2 * output_bytes * byte_us / c->bias_share : 0);
}
