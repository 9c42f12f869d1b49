#include "eval/estimate/library_time.h"

#include "eval/estimate/gemm_time.h"

enum { VECTOR_BYTES = 16 };

double library_flops(const LibraryStep *step) {
  const Operand *operands = step->operands;
  return 2 * (double)operands[OPERAND_OUT].layout.count *
         (double)operands[OPERAND_A].layout.dims[2];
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

double library_us(const LibraryStep *step, const Chip *chip, double dram_bytes) {
  const Operand *out = &step->operands[OPERAND_OUT], *a = &step->operands[OPERAND_A];
  const int64_t *dims = out->layout.dims;
  GemmWork work = {(double)dims[0], (double)dims[1],
                   (double)dims[2], (double)a->layout.dims[2],
                   a->dtype,        out->dtype,
                   step->tf32,      is_misaligned(a) || is_misaligned(&step->operands[OPERAND_B]),
                   dram_bytes};
  return gemm_us(&work, chip, gemm_constants(chip));
}
