#include "eval/plan/library_step.h"

#include <inttypes.h>

enum { AMPERE = 80, ADA = 89, VECTOR_BYTES = 16 };

// What is checked, and whom to blame.
typedef struct {
  LibraryStep *step;
  Operand *operands;
  const LibraryDirective *directive;
  const Scope *scope;
  int arch;
  Error *err;
} LibraryCheck;

#define FAIL_OPERAND(c, index, ...)                                                                \
  FAIL_EXPR((c)->err, (c)->directive->views[index].buffer, __VA_ARGS__)

static bool expect_size(LibraryCheck *c, int index, size_t dim, int64_t size, const char *what) {
  int64_t own = c->operands[index].layout.dims[dim];
  return own == size ||
         FAIL_OPERAND(c, index, "this has %" PRId64 " %s, but needs %" PRId64, own, what, size);
}

// Each stride passes all that the smaller ones reach.
static bool has_distinct_elements(const Layout *layout) {
  for (size_t i = 0; i < layout->rank; i++) {
    int64_t reach = 0;
    for (size_t j = 0; j < layout->rank; j++)
      if (j != i && layout->strides[j] <= layout->strides[i])
        reach += (layout->dims[j] - 1) * layout->strides[j];
    if (layout->dims[i] > 1 && layout->strides[i] <= reach) return false;
  }
  return true;
}

static bool is_same_view(const Operand *a, const Operand *b) {
  return a->offset == b->offset &&
         !memcmp(a->layout.strides, b->layout.strides, a->layout.rank * sizeof(int64_t));
}

static bool check_overlaps(LibraryCheck *c) {
  const Operand *out = &c->operands[OPERAND_OUT];
  if (!has_distinct_elements(&out->layout))
    return FAIL_OPERAND(c, OPERAND_OUT, "these strides give two results the same place");
  for (int i = OPERAND_A; i < OPERAND_COUNT; i++) {
    const Operand *other = &c->operands[i];
    if (other->layout.rank && other->binding == out->binding &&
        other->offset < out->offset + out->layout.span &&
        out->offset < other->offset + other->layout.span &&
        !(i == OPERAND_C && is_same_view(out, other)))
      return FAIL_OPERAND(c, i,
                          "this overlaps the result; only an addend may be the result itself");
  }
  return true;
}

// Brings a matrix to three dimensions, in which those of size 1 have plain strides.
static bool as_batch_of_matrices(LibraryCheck *c, int index) {
  Layout *layout = &c->operands[index].layout;
  if (layout->rank < 2)
    return FAIL_OPERAND(c, index, "a matrix has two sizes; a vector is [1, n] or [n, 1]");
  size_t last = layout->rank - 1;
  int64_t batch = 1, between = 0, rows = layout->dims[last - 1], columns = layout->dims[last];
  for (size_t i = last - 1; i--; batch *= layout->dims[i]) {
    if (batch == 1) between = layout->strides[i];
    if (layout->dims[i] > 1 && layout->strides[i] != between * batch)
      return FAIL_OPERAND(c, index, "the matrices of a batch must be evenly spaced; use @for");
  }
  int64_t down = rows > 1 ? layout->strides[last - 1] : 0;
  int64_t across = columns > 1 ? layout->strides[last] : 1;
  if (across == 1 && rows == 1) down = columns;
  if (across != 1 && rows == 1) down = 1;
  if (across == 1 ? down < columns : down != 1 || across < rows)
    return FAIL_OPERAND(c, index, "a matrix needs contiguous rows or columns that do not overlap");
  if (batch > INT32_MAX || rows > INT32_MAX || columns > INT32_MAX)
    return FAIL_OPERAND(c, index, "cuBLAS takes sizes below 2^31");
  Layout matrices = {3,    {batch, rows, columns}, {batch > 1 ? between : 0, down, across}, 0, 0,
                     false};
  layout_finish(&matrices, true);
  *layout = matrices;
  return true;
}

static bool check_gemm_shapes(LibraryCheck *c) {
  for (int i = 0; i < OPERAND_COUNT; i++)
    if (i != OPERAND_BIAS && c->operands[i].layout.rank && !as_batch_of_matrices(c, i))
      return false;
  const Layout *out = &c->operands[OPERAND_OUT].layout, *bias = &c->operands[OPERAND_BIAS].layout;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    Layout *own = &c->operands[i].layout;
    if (own->rank != 3) continue;
    if (own->dims[0] == 1) own->dims[0] = out->dims[0], layout_finish(own, true);
    if (!expect_size(c, i, 0, out->dims[0], "matrices") ||
        !expect_size(c, i, 1, i == OPERAND_B ? c->operands[OPERAND_A].layout.dims[2] : out->dims[1],
                     "rows") ||
        (i != OPERAND_A && !expect_size(c, i, 2, out->dims[2], "columns")))
      return false;
    if (i != OPERAND_A && i != OPERAND_B && own->strides[2] != 1)
      return FAIL_OPERAND(c, i, "this must be row-major; swap and transpose the two factors");
  }
  return !bias->rank || expect_size(c, OPERAND_BIAS, 0, out->dims[2], "elements");
}

static bool check_fp8(LibraryCheck *c) {
  const Operand *a = &c->operands[OPERAND_A], *b = &c->operands[OPERAND_B];
  Dtype result = c->operands[OPERAND_OUT].dtype;
  if (c->arch < ADA) return FAIL_OPERAND(c, OPERAND_A, "a GEMM in float8 needs arch >= %d", ADA);
  if (a->dtype == DTYPE_FLOAT8_E5M2 && b->dtype == DTYPE_FLOAT8_E5M2)
    return FAIL_OPERAND(c, OPERAND_B, "one of the two factors must be float8_e4m3");
  if (result == DTYPE_FLOAT32 && c->operands[OPERAND_BIAS].layout.rank)
    return FAIL_OPERAND(c, OPERAND_BIAS, "a GEMM in float8 takes a bias only for a 16-bit result");
  bool suits = a->layout.strides[2] == 1 && b->layout.strides[2] != 1;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    const Layout *own = &c->operands[i].layout;
    if (own->rank != 3) continue;
    int inner = i == OPERAND_B ? 1 : 2;
    int64_t all = (int64_t)c->operands[i].offset | own->strides[0] | own->strides[3 - inner] |
                  own->dims[inner];
    suits &= all * element_format(c->operands[i].dtype).size % VECTOR_BYTES == 0;
  }
  return suits || FAIL_OPERAND(c, OPERAND_A,
                               "a GEMM in float8 is a[m, k] * b[n, k].T, and every row is a "
                               "multiple of %d bytes",
                               VECTOR_BYTES);
}

static bool is_fp8(Dtype dtype) {
  return dtype == DTYPE_FLOAT8_E4M3 || dtype == DTYPE_FLOAT8_E5M2;
}

static bool check_gemm_dtypes(LibraryCheck *c) {
  Dtype a = c->operands[OPERAND_A].dtype, b = c->operands[OPERAND_B].dtype;
  Dtype out = c->operands[OPERAND_OUT].dtype;
  if (a != b && !(is_fp8(a) && is_fp8(b)))
    return FAIL_OPERAND(c, OPERAND_B, "the two factors must have one dtype");
  if (is_fp8(a) ? out == DTYPE_FLOAT64 || is_fp8(out)
                : out != a && (out != DTYPE_FLOAT32 || a == DTYPE_FLOAT64))
    return FAIL_OPERAND(c, OPERAND_OUT,
                        "the result has the factors' dtype, or float32 if they are narrower; that "
                        "of float8 is float16, bfloat16 or float32");
  return !is_fp8(a) || check_fp8(c);
}

// A batch that shares its second factor is one tall GEMM, which fills the chip better.
static void fold_batch(Operand *operands) {
  static const int tall[] = {OPERAND_OUT, OPERAND_A, OPERAND_C};
  Layout *b = &operands[OPERAND_B].layout;
  bool folds = !b->strides[0] && b->dims[0] * operands[OPERAND_OUT].layout.dims[1] <= INT32_MAX;
  for (size_t i = 0; i < 3; i++) {
    const Layout *own = &operands[tall[i]].layout;
    folds &=
        !own->rank || (own->strides[2] == 1 && own->strides[0] == own->dims[1] * own->strides[1]);
  }
  if (!folds) return;
  for (size_t i = 0; i < 3; i++) {
    Layout *own = &operands[tall[i]].layout;
    own->dims[1] *= own->dims[0];
    own->dims[0] = 1;
  }
  b->dims[0] = 1;
  layout_finish(b, true);
}

static bool finish_gemm(LibraryCheck *c) {
  if (!check_gemm_shapes(c) || !check_gemm_dtypes(c) || !check_overlaps(c)) return false;
  fold_batch(c->operands);
  return true;
}

static bool read_setting(int64_t *out, LibraryCheck *c, const Expr *expr, int64_t least) {
  *out = least;
  return !expr ||
         (expr_integer(out, expr, c->scope, c->err) &&
          ((*out >= least && *out <= INT32_MAX) ||
           FAIL_EXPR(c->err, expr, "this is %" PRId64 ", but must be from %" PRId64 " to 2^31 - 1",
                     *out, least)));
}

static bool read_conv_settings(LibraryCheck *c, size_t rank) {
  for (int kind = 0; kind < CONV_SETTINGS; kind++) {
    const Exprs *given = &c->directive->settings[kind];
    for (size_t i = 2, added = CONV_RANK - rank; i < CONV_RANK; i++) {
      bool is_given = given->count && i >= 2 + added;
      if (!read_setting(&c->step->settings[kind][i], c,
                        is_given ? given->items[given->count > 1 ? i - 2 - added : 0] : NULL,
                        kind != CONV_PADDING))
        return false;
    }
  }
  return read_setting(&c->step->groups, c, c->directive->groups, 1);
}

static bool as_volumes(LibraryCheck *c, int index) {
  Operand *operand = &c->operands[index];
  Layout *layout = &operand->layout;
  if (operand->dtype != c->operands[OPERAND_OUT].dtype || is_fp8(operand->dtype))
    return FAIL_OPERAND(c, index, "a convolution's tensors have one dtype, of 16 bits or more");
  if (layout->count > INT32_MAX)
    return FAIL_OPERAND(c, index, "cuDNN takes under 2^31 elements; split the batch with `offset`");
  if (operand->offset * (uint64_t)element_format(operand->dtype).size % VECTOR_BYTES)
    return FAIL_OPERAND(c, index, "the offset must be a multiple of %d bytes", VECTOR_BYTES);
  for (size_t i = CONV_RANK, added = CONV_RANK - layout->rank; i-- > 2;)
    layout->dims[i] = i >= 2 + added ? layout->dims[i - added] : 1;
  layout->rank = CONV_RANK;
  layout_finish(layout, false);
  if (!c->step->channels_last) return true;
  for (size_t i = 2; i < CONV_RANK; i++) layout->strides[i] *= layout->dims[1];
  layout->strides[1] = 1;
  return true;
}

// A transposed convolution is the gradient of the one that takes its output to its input.
static bool check_conv_sizes(LibraryCheck *c) {
  const LibraryStep *step = c->step;
  int from = step->operation == LIBRARY_CONV ? OPERAND_A : OPERAND_OUT;
  int to = step->operation == LIBRARY_CONV ? OPERAND_OUT : OPERAND_A;
  const int64_t *filter = c->operands[OPERAND_B].layout.dims;
  const int64_t *dims = c->operands[from].layout.dims;
  if (filter[0] % step->groups)
    return FAIL_OPERAND(c, OPERAND_B, "the groups do not divide this first size, %" PRId64,
                        filter[0]);
  if (!expect_size(c, to, 0, dims[0], "samples") || !expect_size(c, to, 1, filter[0], "channels") ||
      !expect_size(c, from, 1, filter[1] * step->groups, "channels"))
    return false;
  for (size_t i = 2; i < CONV_RANK; i++) {
    int64_t room = dims[i] + 2 * step->settings[CONV_PADDING][i] -
                   (filter[i] - 1) * step->settings[CONV_DILATION][i] - 1;
    if (!expect_size(c, to, i, room < 0 ? 0 : room / step->settings[CONV_STRIDE][i] + 1,
                     "places along a dimension in space"))
      return false;
  }
  return !c->operands[OPERAND_BIAS].layout.rank ||
         expect_size(c, OPERAND_BIAS, 0, c->operands[OPERAND_OUT].layout.dims[1], "elements");
}

static bool finish_conv(LibraryCheck *c) {
  c->step->channels_last = c->directive->channels_last;
  if (c->step->channels_last && c->operands[OPERAND_A].dtype == DTYPE_FLOAT64)
    return FAIL_OPERAND(c, OPERAND_A, "cuDNN does not take float64 with channels_last");
  return read_conv_settings(c, c->operands[OPERAND_OUT].layout.rank) &&
         as_volumes(c, OPERAND_OUT) && as_volumes(c, OPERAND_A) && as_volumes(c, OPERAND_B) &&
         check_conv_sizes(c) && check_overlaps(c);
}

bool library_step_finish(LibraryStep *step, const LibraryDirective *directive, const Scope *scope,
                         int arch, Error *err) {
  LibraryCheck check = {step, step->operands, directive, scope, arch, err}, *c = &check;
  const Operand *out = &step->operands[OPERAND_OUT];
  if (!out->layout.count) return true;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    const Operand *own = &step->operands[i];
    if (!own->layout.rank) continue;
    if (!own->layout.count) return FAIL_OPERAND(c, i, "this is empty; skip such shapes with `if`");
    if (!element_format(own->dtype).fraction_bits)
      return FAIL_OPERAND(c, i, "this holds integers, and the library takes only floats");
    if (own->dtype == DTYPE_BFLOAT16 && arch < AMPERE && step->operation != LIBRARY_GEMM)
      return FAIL_OPERAND(c, i, "cuDNN takes bfloat16 only with arch >= %d", AMPERE);
    if (i >= OPERAND_BIAS && own->dtype != out->dtype)
      return FAIL_OPERAND(c, i, "an addend must have the result's dtype");
    if (i == OPERAND_BIAS && !own->layout.dense)
      return FAIL_OPERAND(c, i, "a bias must be contiguous");
  }
  step->tf32 =
      directive->tf32 && arch >= AMPERE && step->operands[OPERAND_A].dtype == DTYPE_FLOAT32;
  return step->operation == LIBRARY_GEMM ? finish_gemm(c) : finish_conv(c);
}
