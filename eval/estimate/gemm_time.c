// cuBLAS chooses among kernels that differ in their tile and in how they split k. The model times
// each such kernel in waves of tiles, and takes the fastest.
#include "eval/estimate/gemm_time.h"

#include <math.h>

enum { STEP_BYTES = 128, SMALLEST_SIDE = 8, LARGEST_SIDE = 256, LARGEST_TILE = 128 * 256 };
enum { MOST_SPLITS = 32 };

// Rows that are not aligned rule out vector and bulk copies. No public data covers this.
#define MISALIGNED_SHARE 0.3

// Fitted to NVIDIA's measurements of torch.nn.functional.linear in bfloat16, in the repository
// ai-dynamo/aiconfigurator: on the A100, the L40S, the H100 and the H200, and the B200.
const GemmConstants *gemm_constants(const Chip *chip) {
  // clang-format off
  static const GemmConstants
      ampere    = {2.53, 0.93,  0.74,  36.9, 11.4, 446,  623,  2.37, 1,     0.782, 3.31},
      ada       = {2.08, 0.66,  0.79,  9.67, 10.8, 36.8, 0,    1.74, 0.797, 0,     4.02},
      hopper    = {2,    0.853, 0.875, 51.3, 21.7, 166,  1250, 2.77, 0.024, 1.06,  5.44},
      blackwell = {2,    0.8,   0.825, 89.7, 25.4, 157,  35.5, 3.48, 0.931, 0.996, 4.09};
  // clang-format on
  if (chip->arch <= 80) return &ampere;
  if (chip->arch == 90) return &hopper;
  return chip->arch < 90 || chip->arch >= 120 ? &ada : &blackwell;
}

// `rate` is in FLOPs for each clock of one SM.
static double kernel_us(const GemmWork *w, const Chip *chip, const GemmConstants *c, double rate,
                        double rows, double columns, double splits) {
  double size = (double)dtype_info(w->dtype)->size, depth = STEP_BYTES / size;
  double result = splits > 1 ? fmax(size, 4) : (double)dtype_info(w->result)->size;
  double real_rows = fmin(rows, w->m), real_columns = fmin(columns, w->n);
  double loads = (real_rows + real_columns) * STEP_BYTES / c->load_bytes;
  double step = fmax(fmax(2 * rows * columns * depth / rate, loads), c->step_clocks);
  double tile = ceil(w->k / splits / depth) * step + c->tile_clocks +
                real_rows * real_columns * result / c->store_bytes;
  double waves = w->batch * ceil(w->m / rows) * ceil(w->n / columns) * splits / chip->sm_count;
  double last = waves - floor(waves);
  waves = waves <= 1 ? 1 : floor(waves) + (last > 0 ? fmax(last, c->last_wave) : 0);
  return waves * tile / chip->clock_hz * 1e6 + (splits > 1 ? c->split_us : 0);
}

double gemm_us(const GemmWork *w, const Chip *chip, const GemmConstants *c) {
  double peak = w->tf32 ? chip_tf32_flops(chip) : chip->peak_flops[w->dtype];
  double rate = peak * c->peak_share / chip->sm_count / chip->clock_hz, best = INFINITY;
  if (w->misaligned && (w->tf32 || dtype_info(w->dtype)->size < 4)) rate *= MISALIGNED_SHARE;
  for (int rows = SMALLEST_SIDE; rows <= LARGEST_SIDE; rows *= 2)
    for (int columns = SMALLEST_SIDE; columns <= LARGEST_SIDE; columns *= 2)
      for (int splits = 1; rows * columns <= LARGEST_TILE && splits <= MOST_SPLITS; splits *= 2)
        best = fmin(best, kernel_us(w, chip, c, rate, rows, columns, splits));
  double dram = w->dram_bytes / (chip->bandwidth * c->dram_share) * 1e6;
  return c->launch_us + (dram > 0 ? c->dram_latency_us : 0) +
         pow(pow(best, c->norm) + pow(dram, c->norm), 1 / c->norm);
}
