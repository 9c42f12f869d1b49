#include "eval/judge/gemm.h"

enum { A, B, C, OPERANDS };

static bool has_operands(const Problem *problem) {
  const Tensor *tensors = problem->tensors.items;
  if (problem->tensors.count != OPERANDS || tensors[A].dtype != tensors[B].dtype) return false;
  size_t rank = tensors[C].shape.count;
  for (size_t i = 0; i < OPERANDS; i++)
    if (tensors[i].access != (i == C ? ACCESS_OUTPUT : ACCESS_INPUT) ||
        tensors[i].shape.count != rank)
      return false;
  return rank == 2 || rank == 3;
}

static bool has_shape(const Layout *layout, int batch, int rows, int columns, bool transposed) {
  const int64_t *last = layout->dims + layout->rank - 2;
  return layout->dense && layout->count > 0 && last[transposed] == rows &&
         last[!transposed] == columns && (layout->rank == 2 || layout->dims[0] == batch);
}

// Fills in a product whose transpositions are set. False if the shapes do not fit them.
static bool fit(Gemm *p, const DeviceTensors *stage) {
  const Array *tensors = stage->tensors;
  const Layout *a = &tensors[A].layout, *c = &tensors[C].layout;
  *p = (Gemm){tensors[A].dtype,
              tensors[C].dtype,
              .batch = c->rank == 3 ? (int)c->dims[0] : 1,
              .m = (int)c->dims[c->rank - 2],
              .n = (int)c->dims[c->rank - 1],
              .k = (int)a->dims[a->rank - 1 - p->a_transposed],
              .a_transposed = p->a_transposed,
              .b_transposed = p->b_transposed,
              .a = stage->bindings[A].memory,
              .b = stage->bindings[B].memory,
              .c = stage->bindings[C].memory};
  return has_shape(a, p->batch, p->m, p->k, p->a_transposed) &&
         has_shape(&tensors[B].layout, p->batch, p->k, p->n, p->b_transposed) &&
         has_shape(c, p->batch, p->m, p->n, false);
}

static bool try_product(double *out, Oracle *oracle, const Gemm *product,
                        const ReferenceOutput *answer, Error *err) {
  if (!oracle->device->gpu->time_gemm(out, oracle->device, product, oracle->warm_cache, err))
    return false;
  if (*out == 0) return true;
  bool agrees;
  if (!answer_agrees(&agrees, oracle, answer, err)) return false;
  if (!agrees) *out = 0;
  return true;
}

bool gemm_time(double *out, Oracle *oracle, const Workload *workload, Error *err) {
  *out = 0;
  if (!oracle->device->gpu || !has_operands(oracle->problem)) return true;
  TestCase *test_case = oracle_round(oracle, workload, DISTRIBUTION_NORMAL, 0);
  if (!oracle_answer(oracle, test_case, err) ||
      !device_tensors_set(&oracle->stage, &test_case->draw, err))
    return false;
  for (int way = 0; way < 4 && *out == 0; way++) {
    Gemm product = {.a_transposed = way / 2, .b_transposed = way % 2};
    if (fit(&product, &oracle->stage) &&
        !try_product(out, oracle, &product, test_case->answer, err))
      return false;
  }
  return true;
}
