#include "eval/judge/timing/gemm.h"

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

// Fills in a GEMM whose transpositions are set. False if the shapes do not fit them.
static bool fit(Gemm *p, const DeviceTensors *buffers) {
  const Array *tensors = buffers->tensors;
  const Layout *a = &tensors[A].layout, *c = &tensors[C].layout;
  *p = (Gemm){tensors[A].dtype,
              tensors[C].dtype,
              .batch = c->rank == 3 ? (int)c->dims[0] : 1,
              .m = (int)c->dims[c->rank - 2],
              .n = (int)c->dims[c->rank - 1],
              .k = (int)a->dims[a->rank - 1 - p->a_transposed],
              .a_transposed = p->a_transposed,
              .b_transposed = p->b_transposed,
              .a = buffers->bindings[A].memory,
              .b = buffers->bindings[B].memory,
              .c = buffers->bindings[C].memory};
  return has_shape(a, p->batch, p->m, p->k, p->a_transposed) &&
         has_shape(&tensors[B].layout, p->batch, p->k, p->n, p->b_transposed) &&
         has_shape(c, p->batch, p->m, p->n, false);
}

typedef struct {
  Device *device;
  const Gemm *gemm;
  CacheState cache;
} GemmTimer;

static bool take_sample(GpuTiming *out, void *context, Error *err) {
  const GemmTimer *timer = context;
  if (!timer->device->gpu->time_gemm(&out->time_us, timer->device, timer->gemm, timer->cache, err))
    return false;
  if (out->time_us == 0) out->disturbance = "cuBLAS had no time";
  return true;
}

static bool try_gemm(double *out, TestSuite *suite, const Gemm *gemm, const TestCase *test_case,
                     CacheState cache, Error *err) {
  GemmTimer timer = {suite->device, gemm, cache};
  GpuTiming first = {0};
  Measurement measurement;
  bool agrees = false;
  if (!take_sample(&first, &timer, err) ||
      (first.time_us > 0 && !reference_agrees(&agrees, test_case->output, &suite->tensors, err)) ||
      (agrees && !measure_calls(&measurement, take_sample, &timer, err)))
    return false;
  if (agrees && !measurement.disturbance) *out = measurement.time_us;
  return true;
}

bool gemm_time(double *out, TestSuite *suite, const Workload *workload, CacheState cache,
               Error *err) {
  *out = 0;
  if (!suite->device->gpu || !has_operands(suite->problem)) return true;
  TestCase *test_case = test_suite_case(suite, workload, DISTRIBUTION_NORMAL, 0);
  if (!test_case_prepare(suite, test_case, err) ||
      !device_tensors_set(&suite->tensors, &test_case->spec, err))
    return false;
  for (int way = 0; way < 4 && *out == 0; way++) {
    Gemm gemm = {.a_transposed = way / 2, .b_transposed = way % 2};
    if (fit(&gemm, &suite->tensors) && !try_gemm(out, suite, &gemm, test_case, cache, err))
      return false;
  }
  return true;
}
