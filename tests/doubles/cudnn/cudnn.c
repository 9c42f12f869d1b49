// cudnn.c: the stand-in for cuDNN. Both passes walk the same terms of the forward convolution, and
// it shares no code with the simulator's. A convolution takes a memset and 9 µs, and an addition 1
// µs.
#include <stdlib.h>

#include "eval/device/cuda/cudnn_subset.h"
#include "eval/dtype.h"
#include "tests/doubles/cuda/stand_in.h"

#define DECLARE(name, ...) __attribute__((visibility("default"))) int name(__VA_ARGS__);
EACH_DNN_FUNCTION(DECLARE)

enum { RANK = 5, CHOICES = 4, WORKING = 0, FAULTY, FFT = DNN_CONVOLUTION_FWD_ALGO_FFT };
enum { STATUS_EXECUTION_FAILED = 5000 };

// Any descriptor, or the handle. Dimensions that it lacks come last, with a size of 1.
typedef struct {
  int type, rank, dims[RANK], strides[RANK];
  int padding[RANK], stride[RANK], dilation[RANK], groups, math;
  void *stream;
} Descriptor;

static int create(void **out) {
  *out = must_allocate(calloc(1, sizeof(Descriptor)));
  return 0;
}

static int destroy(void *object) {
  free(object);
  return 0;
}

#define CREATES(name) int name(void **) __attribute__((alias("create")))
#define DESTROYS(name) int name(void *) __attribute__((alias("destroy")))
CREATES(cudnnCreate);
CREATES(cudnnCreateTensorDescriptor);
CREATES(cudnnCreateFilterDescriptor);
CREATES(cudnnCreateConvolutionDescriptor);
DESTROYS(cudnnDestroy);
DESTROYS(cudnnDestroyTensorDescriptor);
DESTROYS(cudnnDestroyFilterDescriptor);
DESTROYS(cudnnDestroyConvolutionDescriptor);

int cudnnSetStream(void *handle, void *stream) {
  ((Descriptor *)handle)->stream = stream;
  return 0;
}

int cudnnSetTensorNdDescriptor(void *object, int type, int rank, const int *dims,
                               const int *strides) {
  Descriptor *d = object;
  REQUIRE(rank == 4 || rank == RANK);
  *d = (Descriptor){type, rank, .dims[RANK - 1] = 1};
  for (int i = 0; i < rank; i++)
    REQUIRE((d->dims[i] = dims[i]) > 0 && (d->strides[i] = strides[i]) > 0);
  return 0;
}

int cudnnSetFilterNdDescriptor(void *object, int type, int format, int rank, const int *dims) {
  int strides[RANK], step = format == DNN_TENSOR_NHWC ? dims[1] : 1;
  for (int i = rank - 1; i >= 2; step *= dims[i--]) strides[i] = step;
  strides[1] = format == DNN_TENSOR_NHWC ? 1 : step;
  strides[0] = format == DNN_TENSOR_NHWC ? step : step * dims[1];
  return cudnnSetTensorNdDescriptor(object, type, rank, dims, strides);
}

int cudnnSetConvolutionNdDescriptor(void *object, int count, const int *padding, const int *stride,
                                    const int *dilation, int mode, int type) {
  Descriptor *d = object;
  REQUIRE(mode == DNN_CROSS_CORRELATION && (count == 2 || count == 3));
  *d = (Descriptor){type, count + 2, .stride[RANK - 1] = 1, .groups = 1};
  for (int i = 0; i < count; i++)
    d->padding[i + 2] = padding[i], d->stride[i + 2] = stride[i], d->dilation[i + 2] = dilation[i];
  return 0;
}

int cudnnSetConvolutionGroupCount(void *object, int groups) {
  ((Descriptor *)object)->groups = groups;
  return 0;
}

int cudnnSetConvolutionMathType(void *object, int math) {
  ((Descriptor *)object)->math = math;
  return 0;
}

// Only the last of its choices is to be used, and it suggests tensor cores for all.
static int choose(void *handle, void *a, void *b, void *conv, void *out, int most, int *found,
                  DnnAlgorithm *choices) {
  static const int algorithms[CHOICES] = {WORKING, FFT, FAULTY, WORKING};
  REQUIRE(handle && a && b && conv && out && most >= CHOICES);
  *found = stand_in_settings()->no_algorithm ? 1 : CHOICES;
  for (int i = 0; i < *found; i++)
    choices[i] = (DnnAlgorithm){algorithms[i], .memory = i ? 256 : SIZE_MAX,
                                .math_type = DNN_TENSOR_OP_MATH};
  return 0;
}

#define CHOOSES(name) __typeof__(choose)(name) __attribute__((alias("choose")))
CHOOSES(cudnnGetConvolutionForwardAlgorithm_v7);
CHOOSES(cudnnGetConvolutionBackwardDataAlgorithm_v7);

typedef struct {
  Descriptor d;
  ElementFormat format;
  char *data;
  int count;
} View;

static View view(const void *descriptor, const void *address) {
  static const Dtype dtypes[] = {DTYPE_FLOAT32, DTYPE_FLOAT64,
                                 DTYPE_FLOAT16, [DNN_DATA_BFLOAT16] = DTYPE_BFLOAT16};
  View v = {*(const Descriptor *)descriptor, .count = 1};
  v.format = element_format(dtypes[v.d.type]);
  for (int i = 0; i < RANK; i++) v.count *= v.d.dims[i];
  v.data = stand_in_view((uintptr_t)address, (size_t)v.count * (size_t)v.format.size);
  return v;
}

static void locate(int at[RANK], const View *v, int index) {
  for (int i = RANK; i--; index /= v->d.dims[i]) at[i] = index % v->d.dims[i];
}

// A dimension of size 1 is broadcast.
static int place(const View *v, const int at[RANK]) {
  int offset = 0;
  for (int i = 0; i < RANK; i++) offset += at[i] % v->d.dims[i] * v->d.strides[i];
  return offset;
}

// The forward pass's input, filter and output.
typedef struct {
  View x, w, y;
  Descriptor conv;
  bool backward;
  double alpha;
} Convolution;

static double operand(const Convolution *c, const View *v, const int at[RANK]) {
  double value = element_value(v->format, v->data, place(v, at));
  bool is_tf32 = v->d.type == DNN_DATA_FLOAT && c->conv.math != DNN_FMA_MATH;
  return is_tf32 ? float_from_bits((float_to_bits((float)value) + 0x1000) & ~0x1FFFU) : value;
}

static void convolve(const void *argument) {
  const Convolution *c = argument;
  const View *out = c->backward ? &c->x : &c->y;
  double *sums = must_allocate(calloc((size_t)out->count, sizeof(double)));
  int terms = c->w.count / c->w.d.dims[0], x[RANK], w[RANK], y[RANK];
  for (int i = 0; i < c->y.count * terms; i++) {
    locate(y, &c->y, i / terms);
    locate(w, &c->w, y[1] * terms + i % terms);
    x[0] = y[0];
    x[1] = y[1] / (c->y.d.dims[1] / c->conv.groups) * c->w.d.dims[1] + w[1];
    bool inside = true;
    for (int j = 2; j < RANK; j++) {
      x[j] = y[j] * c->conv.stride[j] - c->conv.padding[j] + w[j] * c->conv.dilation[j];
      inside &= x[j] >= 0 && x[j] < c->x.d.dims[j];
    }
    if (inside)
      sums[place(out, c->backward ? x : y)] +=
          operand(c, &c->w, w) * (c->backward ? operand(c, &c->y, y) : operand(c, &c->x, x));
  }
  for (int i = 0; i < out->count; i++)
    element_store(out->format, out->data, i, element_encode(out->format, c->alpha * sums[i]));
  free(sums);
}

static double scale(const void *value, const View *v) {
  return v->d.type == DNN_DATA_DOUBLE ? *(const double *)value : *(const float *)value;
}

static int queue(void *handle, Convolution c, int algo, void *workspace, size_t bytes,
                 const void *alpha, const void *beta) {
  REQUIRE(algo != FFT && stand_in_view((uintptr_t)workspace, bytes) && scale(beta, &c.x) == 0);
  REQUIRE(c.conv.type == (c.x.d.type == DNN_DATA_DOUBLE ? DNN_DATA_DOUBLE : DNN_DATA_FLOAT));
  REQUIRE(c.x.d.rank == c.conv.rank && c.w.d.rank == c.conv.rank && c.y.d.rank == c.conv.rank);
  REQUIRE(c.x.d.dims[1] == c.w.d.dims[1] * c.conv.groups && c.y.d.dims[1] == c.w.d.dims[0]);
  for (int i = 2; i < RANK; i++) {
    int window = (c.w.d.dims[i] - 1) * c.conv.dilation[i] + 1;
    REQUIRE(c.y.d.dims[i] ==
            1 + (c.x.d.dims[i] + 2 * c.conv.padding[i] - window) / c.conv.stride[i]);
  }
  if (algo == FAULTY) return STATUS_EXECUTION_FAILED;
  c.alpha = scale(alpha, &c.x);
  stand_in_host_kernel(((Descriptor *)handle)->stream, STAND_IN_MEMSET, NULL, NULL, 0);
  stand_in_host_kernel(((Descriptor *)handle)->stream, 9000, convolve, &c, sizeof c);
  return 0;
}

int cudnnConvolutionForward(void *handle, const void *alpha, void *x_desc, const void *x,
                            void *w_desc, const void *w, void *conv, int algo, void *workspace,
                            size_t bytes, const void *beta, void *y_desc, void *y) {
  Convolution c = {view(x_desc, x), view(w_desc, w), view(y_desc, y), .conv = *(Descriptor *)conv};
  return queue(handle, c, algo, workspace, bytes, alpha, beta);
}

int cudnnConvolutionBackwardData(void *handle, const void *alpha, void *w_desc, const void *w,
                                 void *dy_desc, const void *dy, void *conv, int algo,
                                 void *workspace, size_t bytes, const void *beta, void *dx_desc,
                                 void *dx) {
  Convolution c = {view(dx_desc, dx), view(w_desc, w), view(dy_desc, dy), *(Descriptor *)conv,
                   .backward = true};
  return queue(handle, c, algo, workspace, bytes, alpha, beta);
}

static void add(const void *argument) {
  const View *addend = argument, *sum = addend + 1;
  for (int i = 0, at[RANK]; i < sum->count; i++) {
    locate(at, sum, i);
    double value = element_value(sum->format, sum->data, place(sum, at)) +
                   element_value(addend->format, addend->data, place(addend, at));
    element_store(sum->format, sum->data, place(sum, at), element_encode(sum->format, value));
  }
}

int cudnnAddTensor(void *handle, const void *alpha, void *a_desc, const void *a, const void *beta,
                   void *c_desc, void *c) {
  View views[] = {view(a_desc, a), view(c_desc, c)};
  REQUIRE(scale(alpha, views) == 1 && scale(beta, views) == 1 &&
          views[0].d.rank == views[1].d.rank);
  stand_in_host_kernel(((Descriptor *)handle)->stream, 1000, add, views, sizeof views);
  return 0;
}
