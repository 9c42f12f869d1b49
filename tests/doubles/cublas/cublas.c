// cublas.c: the stand-in for cuBLASLt. It is column-major, as NVIDIA describes it, and shares no
// code with the simulator's GEMM. A GEMM is two kernels, which take 7 µs together in a graph.
#include <stdlib.h>

#include "eval/device/cuda/cublas_subset.h"
#include "eval/dtype.h"
#include "tests/doubles/cuda/stand_in.h"

#define DECLARE(name, ...) __attribute__((visibility("default"))) int name(__VA_ARGS__);
EACH_LT_FUNCTION(DECLARE)

// Any descriptor: the arguments that made it, and its attributes.
typedef struct {
  int type, compute;
  int64_t rows, columns, leading;
  uint64_t attributes[9];
} Descriptor;

static int make(void **out, Descriptor descriptor) {
  *(Descriptor *)(*out = must_allocate(malloc(sizeof descriptor))) = descriptor;
  return 0;
}

// The attribute `wide` has 8 bytes, and the others 4.
static int set(void *object, int attribute, const void *value, size_t size, int wide) {
  REQUIRE(attribute < 9 && size == (attribute == wide ? 8 : 4));
  memcpy(&((Descriptor *)object)->attributes[attribute], value, size);
  return 0;
}

static int destroy(void *object) {
  free(object);
  return 0;
}

static int create(void **handle) {
  return make(handle, (Descriptor){0});
}

MAY_BE_MISSING(cublasLtCreate, create, old_cublas);

#define DESTROYS(name) int name(void *) __attribute__((alias("destroy")))
DESTROYS(cublasLtDestroy);
DESTROYS(cublasLtMatmulDescDestroy);
DESTROYS(cublasLtMatrixLayoutDestroy);
DESTROYS(cublasLtMatmulPreferenceDestroy);

int cublasLtMatmulDescCreate(void **out, int compute, int scale) {
  REQUIRE(scale == (compute == LT_COMPUTE_64F ? LT_R_64F : LT_R_32F));
  return make(out, (Descriptor){.compute = compute});
}

int cublasLtMatrixLayoutCreate(void **out, int type, uint64_t rows, uint64_t columns, int64_t ld) {
  REQUIRE(rows && columns && ld >= (int64_t)rows);
  return make(
      out,
      (Descriptor){type, 0, (int64_t)rows, (int64_t)columns, ld, {[LT_LAYOUT_BATCH_COUNT] = 1}});
}

int cublasLtMatmulPreferenceCreate(void **out) {
  return create(out);
}

int cublasLtMatmulDescSetAttribute(void *object, int attribute, const void *value, size_t size) {
  return set(object, attribute, value, size, LT_DESC_BIAS_POINTER);
}

int cublasLtMatrixLayoutSetAttribute(void *object, int attribute, const void *value, size_t size) {
  return set(object, attribute, value, size, LT_LAYOUT_STRIDED_BATCH_OFFSET);
}

int cublasLtMatmulPreferenceSetAttribute(void *object, int attribute, const void *value,
                                         size_t size) {
  return set(object, attribute, value, size, LT_PREF_MAX_WORKSPACE_BYTES);
}

// The algorithm counts on all the workspace and all the alignment that it is promised.
int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                   void *d, void *preference, int wanted, LtHeuristic *out,
                                   int *found) {
  REQUIRE(handle && operation && a && b && c && d && wanted >= 1);
  const uint64_t *attributes = ((Descriptor *)preference)->attributes;
  *out = (LtHeuristic){.workspace_size = attributes[LT_PREF_MAX_WORKSPACE_BYTES]};
  memcpy(out->algo, &attributes[LT_PREF_MIN_ALIGNMENT_A_BYTES], 4 * sizeof(uint64_t));
  out->algo[4] = out->workspace_size;
  *found = !stand_in_settings()->no_algorithm;
  return 0;
}

// As it is after its operation. Steps are in elements.
typedef struct {
  ElementFormat format;
  char *data;
  int64_t batch, rows, columns, between, down, across;
} Matrix;

static Matrix matrix(const void *address, const Descriptor *layout, bool transposed,
                     uint64_t alignment) {
  static const Dtype dtypes[] = {
      [LT_R_64F] = DTYPE_FLOAT64,         [LT_R_32F] = DTYPE_FLOAT32,
      [LT_R_16F] = DTYPE_FLOAT16,         [LT_R_16BF] = DTYPE_BFLOAT16,
      [LT_R_8F_E4M3] = DTYPE_FLOAT8_E4M3, [LT_R_8F_E5M2] = DTYPE_FLOAT8_E5M2};
  ElementFormat format = element_format(dtypes[layout->type]);
  int64_t batch = (int64_t)layout->attributes[LT_LAYOUT_BATCH_COUNT];
  int64_t between = (int64_t)layout->attributes[LT_LAYOUT_STRIDED_BATCH_OFFSET];
  int64_t span = (batch - 1) * between + (layout->columns - 1) * layout->leading + layout->rows;
  REQUIRE((uintptr_t)address % (alignment ? alignment : 256) == 0);
  char *data = stand_in_view((uintptr_t)address, (size_t)(span * format.size));
  return transposed ? (Matrix){format,       data,    batch,           layout->columns,
                               layout->rows, between, layout->leading, 1}
                    : (Matrix){format,          data,    batch, layout->rows,
                               layout->columns, between, 1,     layout->leading};
}

static int64_t place(const Matrix *m, int64_t batch, int64_t row, int64_t column) {
  return batch * m->between + row * m->down + column * m->across;
}

static double value(const Matrix *m, int64_t batch, int64_t row, int64_t column) {
  return element_value(m->format, m->data, place(m, batch, row, column));
}

typedef struct {
  Matrix a, b, c, d;
  const char *bias;
  double alpha, beta;
  uint64_t epilogue;
} Matmul;

static void multiply(const void *argument) {
  const Matmul *p = argument;
  for (int64_t z = 0; z < p->d.batch; z++)
    for (int64_t at = 0; at < p->d.rows * p->d.columns; at++) {
      int64_t i = at % p->d.rows, j = at / p->d.rows;
      double x = 0;
      for (int64_t k = 0; k < p->a.columns; k++) x += value(&p->a, z, i, k) * value(&p->b, z, k, j);
      x = p->alpha * x + (p->beta != 0 ? p->beta * value(&p->c, z, i, j) : 0);
      if (p->bias) x += element_value(p->d.format, p->bias, i);
      if (p->epilogue & LT_EPILOGUE_RELU && x < 0) x = 0;
      if (p->epilogue & LT_EPILOGUE_GELU)
        x *= (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))) / 2;
      element_store(p->d.format, p->d.data, place(&p->d, z, i, j), element_encode(p->d.format, x));
    }
}

int cublasLtMatmul(void *handle, void *operation, const void *alpha, const void *a, void *a_layout,
                   const void *b, void *b_layout, const void *beta, const void *c, void *c_layout,
                   void *d, void *d_layout, const void *algo, void *workspace, size_t bytes,
                   void *stream) {
  const uint64_t *attributes = ((Descriptor *)operation)->attributes, *needs = algo;
  bool wide = ((Descriptor *)operation)->compute == LT_COMPUTE_64F;
  Matmul p = {matrix(a, a_layout, attributes[LT_DESC_TRANSA], needs[0]),
              matrix(b, b_layout, attributes[LT_DESC_TRANSB], needs[1]),
              matrix(c, c_layout, false, needs[2]),
              matrix(d, d_layout, false, needs[3]),
              .alpha = wide ? *(const double *)alpha : *(const float *)alpha,
              .beta = wide ? *(const double *)beta : *(const float *)beta,
              .epilogue = attributes[LT_DESC_EPILOGUE]};
  if (p.epilogue & LT_EPILOGUE_BIAS)
    p.bias = stand_in_view(attributes[LT_DESC_BIAS_POINTER], (size_t)(p.d.rows * p.d.format.size));
  REQUIRE(handle && wide == (p.a.format.size == 8) && (c != d || c_layout == d_layout));
  REQUIRE(p.a.rows == p.d.rows && p.a.columns == p.b.rows && p.b.columns == p.d.columns);
  REQUIRE(p.c.rows == p.d.rows && p.c.columns == p.d.columns);
  REQUIRE(p.a.batch == p.d.batch && p.b.batch == p.d.batch && p.c.batch == p.d.batch);
  REQUIRE(p.d.batch <= UINT16_MAX);
  REQUIRE(bytes >= needs[4] && (uintptr_t)workspace % 256 == 0);
  stand_in_view((uintptr_t)workspace, bytes);
  stand_in_host_kernel(stream, 6000, multiply, &p, sizeof p);
  stand_in_host_kernel(stream, 500, NULL, NULL, 0);
  return 0;
}
