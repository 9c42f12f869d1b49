#include "eval/estimate/torch_time.h"

#include <math.h>

#include "eval/estimate/gemm_time.h"

// Of the tensor cores' rate, for attention in 16 bits. KernelBench's times are all of float32.
#define FLASH_SHARE 0.4

// Fitted by bench_library to half of KernelBench's published times on an H100.
TorchConstants torch_constants(void) {
  return (TorchConstants){CONV_CONSTANTS,
                          .stream = {0.9, 1, 1},
                          .strided = {0.73, 1, 1},
                          .reduce = {0.814, 1, 1},
                          .scan = {0.467, 1, 1},
                          .softmax = {0.677, 1, 1},
                          .spatial_softmax = {0.324, 1, 1},
                          .norm = {0.65, 1, 4.8},
                          .batch_norm = {0.727, 1, 0.803},
                          .pool = {0.966, 0.0193, 1},
                          .attention = {0.993, 0.994, 1},
                          .recurrent = {0.8, 0.0188, 1},
                          .fused = {0.85, 1, 1}};
}

static double amount(const cJSON *kernel, const char *key, double least) {
  return fmin(fmax(json_number(kernel, key, least), least), 0x1p60);
}

static const KindConstants *constants_of(const TorchConstants *constants, const char *kind) {
#define FIND_KIND(name)                                                                            \
  if (text_equal(kind, #name)) return &constants->name;
  TORCH_KINDS(FIND_KIND)
  return &constants->strided;
}

static double kernel_us(const cJSON *k, const Chip *chip, Tf32 tf32, const TorchConstants *all) {
  const char *kind = json_string(k, "kind", "");
  const GemmConstants *gemm = gemm_constants(chip);
  double bytes = amount(k, "bytes", 0);
  Dtype dtype;
  if (!dtype_parse(&dtype, str_of(json_string(k, "dtype", "")))) dtype = DTYPE_FLOAT32;
  if (dtype != DTYPE_FLOAT32) tf32 = TF32_NONE;
  if (text_equal(kind, "gemm"))
    return gemm_us(&(GemmWork){amount(k, "batch", 1), amount(k, "m", 1), amount(k, "n", 1),
                               amount(k, "k", 1), dtype, dtype, tf32 == TF32_ALL, false, bytes},
                   chip, gemm);
  if (text_equal(kind, "conv"))
    return conv_us(
        &(ConvWork){amount(k, "groups", 1), amount(k, "places", 1), amount(k, "filters", 1),
                    amount(k, "channels", 1), amount(k, "taps", 0x1p-20), dtype, tf32,
                    json_is_true(k, "transposed"), json_is_true(k, "strided"),
                    json_is_true(k, "channels_last"), json_is_true(k, "has_bias"), bytes},
        chip, &all->conv);
  const KindConstants *c = constants_of(all, kind);
  double rows = json_get(k, "rows") ? amount(k, "rows", 1) : INFINITY;
  double memory =
      bytes / (chip->bandwidth * c->memory_share) * fmax(c->rows_per_sm * chip->sm_count / rows, 1);
  double rate = c == &all->attention && dtype_info(dtype)->size < 4
                    ? FLASH_SHARE * chip->peak_flops[dtype]
                    : c->compute_share * chip->peak_flops[DTYPE_FLOAT32];
  double compute = amount(k, "flops", 0) / rate;
  return amount(k, "launches", 1) * gemm->launch_us + 1e6 * hypot(memory, compute);
}

double torch_us(const cJSON *kernels, const Chip *chip, Tf32 tf32,
                const TorchConstants *constants) {
  double sum = 0;
  JSON_EACH (kernel, kernels) sum += kernel_us(kernel, chip, tf32, constants);
  return isfinite(sum) ? sum : 0;
}
