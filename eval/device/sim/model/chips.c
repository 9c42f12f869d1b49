// docs/time-model.md says where these figures come from.
#include "eval/device/sim/model/chips.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
  const char *id, *name;
  int arch, sm_count, threads_per_sm, blocks_per_sm, shared_kib;
  double l2_mib, memory_gib, gigahertz, gigabytes_per_second;
  Design design;
} Known;

// clang-format off
static const Known known[] = {
  //                                      arch  SMs  threads  shared   L2  memory  GHz   GB/s   fp32 int fp64 tensor share req. L1         L2      latencies
  {"t4",        "NVIDIA T4",                75,  40, 1024, 16,  64,    4,  16, 1.590,  320, { 64, 64,  2,  512, 1.00, 2,  96 << 10, 20, 1.0, 190, 450}},
  {"a100",      "NVIDIA A100 SXM 80GB",     80, 108, 2048, 32, 164,   40,  80, 1.410, 2039, { 64, 64, 32, 1024, 1.00, 1, 192 << 10, 32, 0.6, 240, 560}},
  {"a100_pcie", "NVIDIA A100 PCIe 40GB",    80, 108, 2048, 32, 164,   40,  40, 1.410, 1555, { 64, 64, 32, 1024, 1.00, 1, 192 << 10, 32, 0.6, 240, 560}},
  {"a4000",     "NVIDIA RTX A4000",         86,  48, 1536, 16, 100,    4,  16, 1.560,  448, {128, 64,  2,  512, 1.00, 2, 128 << 10, 20, 1.0, 220, 520}},
  {"a6000",     "NVIDIA RTX A6000",         86,  84, 1536, 16, 100,    6,  48, 1.800,  768, {128, 64,  2,  512, 1.00, 2, 128 << 10, 18, 1.0, 220, 520}},
  {"a40",       "NVIDIA A40",               86,  84, 1536, 16, 100,    6,  48, 1.740,  696, {128, 64,  2,  512, 1.00, 2, 128 << 10, 18, 1.0, 220, 520}},
  {"rtx2080ti", "NVIDIA GeForce RTX 2080 Ti", 75, 68, 1024, 16, 64,  5.5,  11, 1.545,  616, { 64, 64,  2,  256, 1.00, 2,  96 << 10, 17, 1.0, 190, 450}},
  {"rtx3090",   "NVIDIA GeForce RTX 3090",  86,  82, 1536, 16, 100,    6,  24, 1.695,  936, {128, 64,  2,  256, 1.00, 2, 128 << 10, 18, 1.0, 220, 520}},
  {"rtx4090",   "NVIDIA GeForce RTX 4090",  89, 128, 1536, 24, 100,   72,  24, 2.520, 1008, {128, 64,  2,  256, 1.00, 2, 128 << 10, 16, 1.0, 270, 600}},
  {"l40s",      "NVIDIA L40S",              89, 142, 1536, 24, 100,   96,  48, 2.520,  864, {128, 64,  2,  512, 1.00, 2, 128 << 10, 15, 1.0, 270, 640}},
  {"h100",      "NVIDIA H100 SXM",          90, 132, 2048, 32, 228,   50,  80, 1.980, 3350, {128, 64, 64, 1893, 0.65, 1, 256 << 10, 36, 0.6, 260, 660}},
  {"h200",      "NVIDIA H200 SXM",          90, 132, 2048, 32, 228,   50, 141, 1.980, 4800, {128, 64, 64, 1893, 0.65, 1, 256 << 10, 36, 0.6, 260, 660}},
  {"b200",      "NVIDIA B200",             100, 148, 2048, 32, 228,  126, 180, 1.965, 8000, {128, 64, 64, 3868, 0.27, 1, 256 << 10, 40, 0.6, 290, 800}},
};
// clang-format on

static void set_peaks(Chip *chip, const Design *design) {
  double per_lane = 2 * chip->sm_count * chip->clock_hz;
  double tensor = per_lane * design->tensor_multiply_adds;
  // GeForce cards halve their rate when the sums have 32 bits, which integers do not suffer.
  double bytes = tensor * (design->tensor_multiply_adds < 512 ? 4 : 2);
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    chip->peak_flops[dtype] = per_lane * design->integer_lanes;
  bool fp64_tensor = chip->arch == 80 || chip->arch == 90;
  chip->peak_flops[DTYPE_FLOAT64] = per_lane * design->fp64_lanes * (fp64_tensor ? 2 : 1);
  chip->peak_flops[DTYPE_FLOAT32] = per_lane * design->fp32_lanes;
  chip->peak_flops[DTYPE_FLOAT16] = tensor;
  chip->peak_flops[DTYPE_BFLOAT16] = chip->arch >= 80 ? tensor : per_lane * design->fp32_lanes;
  chip->peak_flops[DTYPE_FLOAT8_E4M3] = chip->arch >= 89 ? 2 * tensor : tensor;
  chip->peak_flops[DTYPE_FLOAT8_E5M2] = chip->peak_flops[DTYPE_FLOAT8_E4M3];
  chip->peak_flops[DTYPE_INT8] = chip->peak_flops[DTYPE_UINT8] = bytes;
}

// From Ampere on, the driver keeps this much of each block's shared memory for itself.
static int reserved_shared(int arch) {
  return arch >= 80 ? 1024 : 0;
}

static ChipModel model_of(const Known *row) {
  Chip chip = {.arch = row->arch,
               .sm_count = row->sm_count,
               .threads_per_sm = row->threads_per_sm,
               .blocks_per_sm = row->blocks_per_sm,
               .registers_per_sm = 65536,
               .shared_per_sm = row->shared_kib * 1024,
               .shared_per_block = row->shared_kib * 1024 - reserved_shared(row->arch),
               .l2_bytes = row->l2_mib * MIB,
               .memory_bytes = row->memory_gib * GIB,
               .clock_hz = row->gigahertz * 1e9,
               .bandwidth = row->gigabytes_per_second * 1e9};
  snprintf(chip.name, sizeof chip.name, "%s", row->name);
  set_peaks(&chip, &row->design);
  return (ChipModel){chip, row->design, row->id};
}

bool chip_model_named(ChipModel *out, const char *name, Error *err) {
  char names[256];
  int size = 0;
  for (size_t i = 0; i < COUNT(known); i++) {
    if (strcasecmp(name, known[i].id) == 0) return *out = model_of(&known[i]), true;
    size += snprintf(names + size, sizeof names - size, "%s%s", i ? ", " : "", known[i].id);
  }
  return FAIL(err, ERROR_INPUT, "the simulator has no chip `%s`; it has %s", name, names);
}

static int distance(const Known *row, const Chip *chip) {
  return abs(row->arch - chip->arch) * 1000 + abs(row->sm_count - chip->sm_count) +
         (row->gigabytes_per_second * 1e9 != chip->bandwidth);
}

ChipModel chip_model_like(const Chip *chip) {
  const Known *nearest = known;
  for (size_t i = 1; i < COUNT(known); i++)
    if (distance(&known[i], chip) < distance(nearest, chip)) nearest = &known[i];
  return (ChipModel){*chip, nearest->design, nearest->id};
}

// Registers go to warps in units of 256, from four files; shared memory goes in units of 128.
int chip_occupancy(const Chip *chip, uint32_t threads, int registers, uint32_t shared_bytes) {
  if (!threads || threads > 1024 || shared_bytes > (uint32_t)chip->shared_per_block) return 0;
  int warps = ((int)threads + 31) / 32, per_warp = (MAX(registers, 1) + 7) / 8 * 256;
  int by_registers = chip->registers_per_sm / 4 / per_warp * 4 / warps;
  int shared = ((int)shared_bytes + reserved_shared(chip->arch) + 127) / 128 * 128;
  int blocks = MIN(chip->blocks_per_sm, chip->threads_per_sm / 32 / warps);
  blocks = MIN(blocks, by_registers);
  return shared ? MIN(blocks, chip->shared_per_sm / shared) : blocks;
}
