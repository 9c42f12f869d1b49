// The result is made in tiles. Each gathers its operands into panels of the type that the GPU would
// sum in, so that any dtype and any strides become one plain GEMM.
#include "eval/device/sim/library_values.h"

#include <blis.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/thread_pool.h"

enum { TILE = 512, DEPTH = 256, NOWHERE = -1 };

typedef struct {
  const LibraryStep *step;
  uint8_t *const *data;
  int64_t batches, rows, columns;
  double deadline;
  // Of a convolution: the rows' grid, and by dimension how many outputs apart its places are.
  int64_t grid[CONV_RANK], spacing[CONV_RANK];
} LibraryJob;

// Offsets count elements. A row that is NOWHERE reads zeros, or has no result.
typedef struct {
  const LibraryJob *job;
  int64_t batch, first_row, first_column, rows, columns;
  int64_t a_rows[TILE], b_columns[TILE];
  bool wide;     // the panels and the sums are doubles, and otherwise floats
  int64_t depth; // of the panels so far
  void *a, *b, *sums;
} Tile;

static float round_to_tf32(float value) {
  return isfinite(value) ? float_from_bits((float_to_bits(value) + 0x1000) & ~0x1FFFU) : value;
}

static void gather(const Tile *tile, void *panel, int operand, const int64_t *offsets,
                   int64_t count, int64_t base) {
  const LibraryStep *step = tile->job->step;
  const uint8_t *data = tile->job->data[operand];
  Dtype dtype = step->operands[operand].dtype;
  ElementFormat format = element_format(dtype);
  for (int64_t i = 0, at = tile->depth * count; i < count; i++, at++) {
    bool is_zero = offsets[i] == NOWHERE;
    if (tile->wide) {
      ((double *)panel)[at] = is_zero ? 0 : ((const double *)data)[base + offsets[i]];
      continue;
    }
    float value = is_zero                  ? 0
                  : dtype == DTYPE_FLOAT32 ? ((const float *)data)[base + offsets[i]]
                                           : (float)element_value(format, data, base + offsets[i]);
    ((float *)panel)[at] = step->tf32 ? round_to_tf32(value) : value;
  }
}

static void multiply_panels(Tile *t) {
  if (t->wide)
    bli_dgemm(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, t->rows, t->columns, t->depth, &(double){1},
              t->a, 1, t->rows, t->b, t->columns, 1, &(double){1}, t->sums, t->columns, 1);
  else
    bli_sgemm(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, t->rows, t->columns, t->depth, &(float){1},
              t->a, 1, t->rows, t->b, t->columns, 1, &(float){1}, t->sums, t->columns, 1);
  t->depth = 0;
}

// Adds one term to every sum: a[a_base + a_rows[row]] × b[b_base + b_columns[column]].
static void add_term(Tile *tile, int64_t a_base, int64_t b_base) {
  gather(tile, tile->a, OPERAND_A, tile->a_rows, tile->rows, a_base);
  gather(tile, tile->b, OPERAND_B, tile->b_columns, tile->columns, b_base);
  if (++tile->depth == DEPTH) multiply_panels(tile);
}

static double activate(Activation activation, double x) {
  if (activation == ACTIVATION_GELU)
    return x * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x))) / 2;
  return activation == ACTIVATION_RELU && x < 0 ? 0 : x;
}

// The epilogue of one row. Each column lies `across` elements after the one before it.
static void store_row(const Tile *tile, int64_t row, int64_t out, int64_t across, int64_t bias,
                      int64_t c) {
  const LibraryStep *step = tile->job->step;
  uint8_t *const *data = tile->job->data;
  ElementFormat format = element_format(step->operands[OPERAND_OUT].dtype);
  for (int64_t j = 0, at = row * tile->columns; j < tile->columns; j++, at++) {
    double value =
        step->alpha * (tile->wide ? ((double *)tile->sums)[at] : ((float *)tile->sums)[at]);
    if (data[OPERAND_C] && step->beta != 0)
      value += step->beta * element_value(format, data[OPERAND_C], c + j);
    if (data[OPERAND_BIAS]) value += element_value(format, data[OPERAND_BIAS], bias + j);
    element_store(format, data[OPERAND_OUT], out + j * across,
                  element_encode(format, activate(step->activation, value)));
  }
}

static int64_t place_in_matrix(const Tile *tile, int operand, int64_t row, int64_t column) {
  const int64_t *strides = tile->job->step->operands[operand].layout.strides;
  return tile->batch * strides[0] + row * strides[1] + column * strides[2];
}

static void gemm_tile(Tile *t) {
  const Layout *a = &t->job->step->operands[OPERAND_A].layout;
  const Layout *b = &t->job->step->operands[OPERAND_B].layout;
  for (int64_t i = 0; i < t->rows; i++)
    t->a_rows[i] = place_in_matrix(t, OPERAND_A, t->first_row + i, 0);
  for (int64_t j = 0; j < t->columns; j++)
    t->b_columns[j] = place_in_matrix(t, OPERAND_B, 0, t->first_column + j);
  for (int64_t k = 0; k < a->dims[2]; k++) add_term(t, k * a->strides[2], k * b->strides[1]);
  multiply_panels(t);
  for (int64_t i = 0; i < t->rows; i++)
    store_row(t, i, place_in_matrix(t, OPERAND_OUT, t->first_row + i, t->first_column), 1,
              t->first_column, place_in_matrix(t, OPERAND_C, t->first_row + i, t->first_column));
}

// A convolution's rows are its output's places, and its columns the channels of a group. The places
// of a transposed one that lie a stride apart meet the same taps, so each such set is a batch too.
static void shape_conv(LibraryJob *job) {
  const LibraryStep *step = job->step;
  const int64_t *dims = step->operands[OPERAND_OUT].layout.dims;
  job->batches = step->groups, job->rows = dims[0], job->columns = dims[1] / step->groups;
  for (int d = 2; d < CONV_RANK; d++) {
    job->spacing[d] =
        step->operation == LIBRARY_CONV ? 1 : MIN(step->settings[CONV_STRIDE][d], dims[d]);
    job->batches *= job->spacing[d];
    job->rows *= job->grid[d] = (dims[d] + job->spacing[d] - 1) / job->spacing[d];
  }
}

// The output's coordinates, but for the channel. They may lie beyond its end.
static void locate_row(int64_t at[CONV_RANK], const Tile *tile, int64_t row) {
  const LibraryJob *job = tile->job;
  int64_t phase = tile->batch / job->step->groups;
  for (int d = CONV_RANK - 1; d >= 2; row /= job->grid[d], phase /= job->spacing[d], d--)
    at[d] = row % job->grid[d] * job->spacing[d] + phase % job->spacing[d];
  at[0] = row;
}

// `tap` is NULL for the output. Otherwise this is the place in the input that the tap reads.
static int64_t place_in_volume(const LibraryStep *step, const int64_t at[CONV_RANK],
                               const int64_t *tap) {
  const Layout *layout = &step->operands[tap ? OPERAND_A : OPERAND_OUT].layout;
  int64_t offset = at[0] * layout->strides[0];
  for (int d = 2; d < CONV_RANK; d++) {
    int64_t place = at[d], stride = step->settings[CONV_STRIDE][d];
    int64_t shift =
        tap ? tap[d] * step->settings[CONV_DILATION][d] - step->settings[CONV_PADDING][d] : 0;
    if (tap && step->operation == LIBRARY_CONV)
      place = place * stride + shift;
    else if (tap)
      place = (place - shift) % stride ? NOWHERE : (place - shift) / stride;
    if (place < 0 || place >= layout->dims[d]) return NOWHERE;
    offset += place * layout->strides[d];
  }
  return offset;
}

static void conv_tile(Tile *t) {
  const LibraryStep *step = t->job->step;
  const Layout *x = &step->operands[OPERAND_A].layout, *filter = &step->operands[OPERAND_B].layout;
  int64_t group = t->batch % step->groups, channels = x->dims[1] / step->groups;
  int64_t first = group * t->job->columns + t->first_column, at[TILE][CONV_RANK], tap[MAX_RANK];
  bool forward = step->operation == LIBRARY_CONV;
  for (int64_t i = 0; i < t->rows; i++) locate_row(at[i], t, t->first_row + i);
  for (int64_t j = 0; j < t->columns; j++)
    t->b_columns[j] = forward ? (first + j) * filter->strides[0]
                              : (t->first_column + j) * filter->strides[1] +
                                    group * channels * filter->strides[0];
  for (int64_t n = 0; n < filter->dims[2] * filter->dims[3] * filter->dims[4]; n++) {
    bool reaches = false;
    layout_coordinates(tap, filter, (uint64_t)n);
    for (int64_t i = 0; i < t->rows; i++)
      reaches |= (t->a_rows[i] = place_in_volume(step, at[i], tap)) != NOWHERE;
    for (int64_t c = 0; reaches && c < channels; c++)
      add_term(t, (group * channels + c) * x->strides[1],
               n * filter->strides[CONV_RANK - 1] + c * filter->strides[forward]);
  }
  multiply_panels(t);
  int64_t across = step->operands[OPERAND_OUT].layout.strides[1];
  for (int64_t i = 0, out; i < t->rows; i++)
    if ((out = place_in_volume(step, at[i], NULL)) != NOWHERE)
      store_row(t, i, out + first * across, across, first, 0);
}

static int64_t tiles_in(int64_t size) {
  return (size + TILE - 1) / TILE;
}

static bool run_tile(void *context, size_t task) {
  const LibraryJob *job = context;
  int64_t across = tiles_in(job->columns), down = tiles_in(job->rows), index = (int64_t)task;
  Tile tile = {job, index / across / down, index / across % down * TILE, index % across * TILE,
               .wide = job->step->operands[OPERAND_A].dtype == DTYPE_FLOAT64};
  tile.rows = MIN(TILE, job->rows - tile.first_row);
  tile.columns = MIN(TILE, job->columns - tile.first_column);
  size_t size = tile.wide ? sizeof(double) : sizeof(float);
  tile.a = must_allocate(malloc((size_t)tile.rows * DEPTH * size));
  tile.b = must_allocate(malloc((size_t)tile.columns * DEPTH * size));
  tile.sums = must_allocate(calloc((size_t)(tile.rows * tile.columns), size));
  (job->step->operation == LIBRARY_GEMM ? gemm_tile : conv_tile)(&tile);
  free(tile.a), free(tile.b), free(tile.sums);
  return clock_now() <= job->deadline;
}

bool library_compute(const LibraryStep *step, uint8_t *const data[OPERAND_COUNT], int cores,
                     double deadline) {
  const int64_t *dims = step->operands[OPERAND_OUT].layout.dims;
  LibraryJob job = {step, data, dims[0], dims[1], dims[2], .deadline = deadline};
  if (step->operation != LIBRARY_GEMM) shape_conv(&job);
  Tasks tasks = {(size_t)(job.batches * tiles_in(job.rows) * tiles_in(job.columns)), run_tile,
                 .context = &job};
  return thread_pool_run(&tasks, cores) == tasks.count;
}
