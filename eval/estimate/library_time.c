#include "eval/estimate/library_time.h"

#include "eval/estimate/conv_time.h"
#include "eval/estimate/gemm_time.h"

enum { VECTOR_BYTES = 16 };

double library_flops(const LibraryStep *step) {
  const Layout *out = &step->operands[OPERAND_OUT].layout, *a = &step->operands[OPERAND_A].layout;
  const Layout *filter = &step->operands[OPERAND_B].layout;
  if (step->operation == LIBRARY_GEMM) return 2 * (double)out->count * (double)a->dims[2];
  return 2 * (double)(step->operation == LIBRARY_CONV ? out : a)->count * (double)filter->count /
         (double)filter->dims[0];
}

double operand_bytes(const Operand *operand) {
  const Layout *layout = &operand->layout;
  return (double)(MIN(layout->count, layout->span) * dtype_info(operand->dtype)->size);
}

static bool is_misaligned(const Operand *matrix) {
  const int64_t *strides = matrix->layout.strides;
  uint64_t elements = matrix->offset | (uint64_t)(strides[0] | strides[strides[2] == 1 ? 1 : 2]);
  return elements * dtype_info(matrix->dtype)->size % VECTOR_BYTES;
}

static double conv_step_us(const LibraryStep *step, const Chip *chip, double dram_bytes) {
  const Operand *out = &step->operands[OPERAND_OUT], *x = &step->operands[OPERAND_A];
  double groups = (double)step->groups, channels = (double)x->layout.dims[1] / groups;
  const int64_t *strides = step->settings[CONV_STRIDE];
  ConvWork work = {groups,
                   (double)out->layout.count / (double)out->layout.dims[1],
                   (double)out->layout.dims[1] / groups,
                   channels,
                   library_flops(step) / 2 / (double)out->layout.count / channels,
                   out->dtype,
                   step->tf32,
                   step->operation == LIBRARY_CONV_TRANSPOSED,
                   (strides[2] | strides[3] | strides[4]) > 1,
                   step->channels_last,
                   step->operands[OPERAND_BIAS].layout.rank > 0,
                   dram_bytes};
  return conv_us(&work, chip, &CONV_CONSTANTS);
}

double library_us(const LibraryStep *step, const Chip *chip, double dram_bytes) {
  if (step->operation != LIBRARY_GEMM) return conv_step_us(step, chip, dram_bytes);
  const Operand *out = &step->operands[OPERAND_OUT], *a = &step->operands[OPERAND_A];
  const int64_t *dims = out->layout.dims;
  GemmWork work = {(double)dims[0], (double)dims[1],
                   (double)dims[2], (double)a->layout.dims[2],
                   a->dtype,        out->dtype,
                   step->tf32,      is_misaligned(a) || is_misaligned(&step->operands[OPERAND_B]),
                   dram_bytes};
  return gemm_us(&work, chip, gemm_constants(chip));
}
