// chips.h: what the time model knows of each GPU.
#pragma once

#include "base/error.h"
#include "eval/chip.h"

// Rates are for one SM and one clock; latencies are in clocks.
typedef struct {
  int fp32_lanes, integer_lanes, fp64_lanes;
  int tensor_multiply_adds; // of 16-bit floats into 32-bit sums
  double warp_mma_share;    // of that rate, which `mma` reaches where the peak needs `wgmma`
  int request_clocks;       // the least that a load or a store occupies the L1
  int l1_bytes;             // with the shared memory
  double l2_bytes_per_clock;
  double l2_usable; // the share of the L2 that data can fill which every SM reads
  double l2_latency, dram_latency;
} Design;

typedef struct {
  Chip chip;
  Design design;
  const char *id; // "h100"
} ChipModel;

bool chip_model_named(ChipModel *out, const char *name, Error *err);

// The chip's own facts, with the design of the known one that is most like it.
ChipModel chip_model_like(const Chip *chip);

// As machine_occupancy.
int chip_occupancy(const Chip *chip, uint32_t threads, int registers, uint32_t shared_bytes);
