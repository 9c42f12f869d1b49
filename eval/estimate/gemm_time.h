// gemm_time.h: how long cuBLAS would take over a GEMM. docs/libraries.md gives the model's error.
#pragma once

#include "eval/chip.h"

typedef struct {
  double batch, m, n, k;
  Dtype dtype, result;
  bool tf32;
  bool misaligned;   // some row does not start at a multiple of 16 bytes
  double dram_bytes; // of the operands and the result, those that the L2 does not absorb
} GemmWork;

// What bench/library fits for each architecture. Clocks and bytes are of one SM.
#define GEMM_CONSTANTS(X)                                                                          \
  X(launch_us)                                                                                     \
  X(peak_share)      /* of the data sheet's rate, which the largest tiles sustain */               \
  X(dram_share)      /* likewise, of its bandwidth */                                              \
  X(load_bytes)      /* from the L2, in a clock */                                                 \
  X(store_bytes)     /* in a clock */                                                              \
  X(step_clocks)     /* the least for 128 bytes along k, however small the tile */                 \
  X(tile_clocks)     /* to fill a tile's pipeline */                                               \
  X(split_us)        /* to add up the parts of a split k */                                        \
  X(last_wave)       /* the least that a last wave costs, of a full one */                         \
  X(dram_latency_us) /* before the first bytes come */                                             \
  X(norm)            /* of the SMs' time and the DRAM's: the larger, the better they overlap */

#define DECLARE_CONSTANT(name) double name;
typedef struct {
  GEMM_CONSTANTS(DECLARE_CONSTANT)
} GemmConstants;
#undef DECLARE_CONSTANT

// Those of the measured architecture that is most like the chip's.
const GemmConstants *gemm_constants(const Chip *chip);

// In microseconds, with its launch.
double gemm_us(const GemmWork *work, const Chip *chip, const GemmConstants *constants);
