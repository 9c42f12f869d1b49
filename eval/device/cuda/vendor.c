#include "eval/device/cuda/vendor.h"

#include <dlfcn.h>
#include <stdio.h>

enum { OLDEST_CUDA = 12, CUDNN_VERSION_USED = 9, BEST_ALIGNMENT = 256 };

#define VENDOR_FAIL(v, ...) (snprintf((v)->message, sizeof(v)->message, __VA_ARGS__), false)

// A version that the program has loaded comes first, and then the newest.
static void *open_library(const Vendor *v, const char *name, int newest, int oldest) {
  char file[64], path[4200];
  void *library = NULL;
  for (int is_loaded = 1; is_loaded >= 0; is_loaded--)
    for (int major = newest; !library && major >= oldest; major--) {
      snprintf(file, sizeof file, "%s.so.%d", name, major);
      snprintf(path, sizeof path, "%s/%s", v->folder, file);
      library = dlopen(file, is_loaded ? RTLD_NOW | RTLD_NOLOAD : RTLD_NOW);
      if (!library && !is_loaded) library = dlopen(path, RTLD_NOW);
    }
  return library;
}

static bool bind_function(Vendor *v, void *field, void *library, const char *name) {
  void *address = dlsym(library, name);
  memcpy(field, &address, sizeof address);
  return address || VENDOR_FAIL(v, "NVIDIA's library is too old or damaged: it lacks %s", name);
}

static void *device_pointer(uint64_t address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the GPU's
}

// Alpha and beta, in the type that both libraries want for the step.
typedef union {
  float narrow;
  double wide;
} Scale;

static Scale scale_of(const LibraryStep *step, double value) {
  Scale scale;
  if (step->operands[OPERAND_A].dtype == DTYPE_FLOAT64)
    scale.wide = value;
  else
    scale.narrow = (float)value;
  return scale;
}

static bool lt_succeeded(Vendor *v, int status, const char *call) {
  v->refused =
      status == LT_NOT_SUPPORTED || status == LT_INVALID_VALUE || status == LT_ARCH_MISMATCH;
  return !status || VENDOR_FAIL(v, "%s failed with status %d", call, status);
}

#define LT(v, name, ...) lt_succeeded(v, (v)->lt.name(__VA_ARGS__), #name)
#define LT_SET(v, kind, object, attribute, value)                                                  \
  LT(v, cublasLt##kind##SetAttribute, object, attribute, &(value), sizeof(value))
#define BIND_LT(name, ...) bind_function(v, &v->lt.name, library, #name) &&

static bool open_lt(Vendor *v) {
  if (v->lt_handle) return true;
  int major = v->driver_version / 1000;
  void *library = open_library(v, "libcublasLt", major, OLDEST_CUDA);
  if (!library)
    return VENDOR_FAIL(
        v,
        "@gemm needs cuBLAS, and there is no libcublasLt.so.%d. Install the toolkit's "
        "libcublas, or the wheel nvidia-cublas with its lib on LD_LIBRARY_PATH",
        major);
  bool ok = EACH_LT_FUNCTION(BIND_LT) LT(v, cublasLtCreate, &v->lt_handle);
  v->refused = false;
  return ok;
}

// cuBLAS is column-major, so it is asked for the transpose: dᵀ = bᵀ aᵀ + cᵀ.
enum { LT_A, LT_B, LT_C, LT_D, LT_MATRICES };

typedef struct {
  const LibraryStep *step;
  const Operand *operands[LT_MATRICES];
  void *operation, *preference, *layouts[LT_MATRICES];
} LtCall;

static bool describe_matrix(Vendor *v, LtCall *call, int index) {
  static const int types[] = {LT_R_64F, LT_R_32F, LT_R_16F, LT_R_16BF, LT_R_8F_E4M3, LT_R_8F_E5M2};
  const Operand *operand = call->operands[index];
  const int64_t *dims = operand->layout.dims, *strides = operand->layout.strides;
  int32_t transposed = strides[2] != 1, batch = (int32_t)dims[0];
  uint64_t bits = operand->address | BEST_ALIGNMENT;
  if (batch > 1) bits |= (uint64_t)strides[0] * (uint64_t)element_format(operand->dtype).size;
  uint32_t alignment = (uint32_t)(bits & (~bits + 1));
  void **layout = &call->layouts[index];
  return LT(v, cublasLtMatrixLayoutCreate, layout, types[operand->dtype],
            (uint64_t)dims[2 - transposed], (uint64_t)dims[1 + transposed],
            strides[1 + transposed]) &&
         (batch == 1 ||
          (LT_SET(v, MatrixLayout, *layout, LT_LAYOUT_BATCH_COUNT, batch) &&
           LT_SET(v, MatrixLayout, *layout, LT_LAYOUT_STRIDED_BATCH_OFFSET, strides[0]))) &&
         LT_SET(v, MatmulPreference, call->preference, LT_PREF_MIN_ALIGNMENT_A_BYTES + index,
                alignment) &&
         (index > LT_B ||
          LT_SET(v, MatmulDesc, call->operation, LT_DESC_TRANSA + index, transposed));
}

// A split k is summed in float32 too, as the simulator does.
static bool describe_gemm(Vendor *v, LtCall *call) {
  static const uint32_t activations[] = {0, LT_EPILOGUE_RELU, LT_EPILOGUE_GELU};
  const LibraryStep *step = call->step;
  const Operand *bias = &step->operands[OPERAND_BIAS];
  bool wide = step->operands[OPERAND_A].dtype == DTYPE_FLOAT64;
  int compute = wide ? LT_COMPUTE_64F : step->tf32 ? LT_COMPUTE_32F_FAST_TF32 : LT_COMPUTE_32F;
  uint32_t epilogue = activations[step->activation] | (bias->layout.rank ? LT_EPILOGUE_BIAS : 0);
  uint32_t reductions = LT_REDUCTION_SCHEME_COMPUTE_TYPE;
  bool ok =
      LT(v, cublasLtMatmulDescCreate, &call->operation, compute, wide ? LT_R_64F : LT_R_32F) &&
      (!epilogue || LT_SET(v, MatmulDesc, call->operation, LT_DESC_EPILOGUE, epilogue)) &&
      (!bias->layout.rank ||
       LT_SET(v, MatmulDesc, call->operation, LT_DESC_BIAS_POINTER, bias->address)) &&
      LT(v, cublasLtMatmulPreferenceCreate, &call->preference) &&
      LT_SET(v, MatmulPreference, call->preference, LT_PREF_MAX_WORKSPACE_BYTES,
             step->workspace_bytes) &&
      (element_format(step->operands[OPERAND_OUT].dtype).size >= 4 ||
       LT_SET(v, MatmulPreference, call->preference, LT_PREF_REDUCTION_SCHEME_MASK, reductions));
  for (int i = 0; ok && i < LT_MATRICES; i++) ok = describe_matrix(v, call, i);
  return ok;
}

// It takes the heuristic's first choice, as PyTorch does.
static bool run_gemm(Vendor *v, const LtCall *call, void *stream) {
  const LibraryStep *step = call->step;
  void *const *layouts = call->layouts, *pointers[LT_MATRICES];
  for (int i = 0; i < LT_MATRICES; i++) pointers[i] = device_pointer(call->operands[i]->address);
  void *c_layout = layouts[pointers[LT_C] == pointers[LT_D] ? LT_D : LT_C];
  Scale alpha = scale_of(step, step->alpha), beta = scale_of(step, step->beta);
  LtHeuristic choice;
  int found = 0;
  return LT(v, cublasLtMatmulAlgoGetHeuristic, v->lt_handle, call->operation, layouts[LT_A],
            layouts[LT_B], c_layout, layouts[LT_D], call->preference, 1, &choice, &found) &&
         lt_succeeded(v, found ? choice.state : LT_NOT_SUPPORTED, "cuBLASLt's heuristic") &&
         LT(v, cublasLtMatmul, v->lt_handle, call->operation, &alpha, pointers[LT_A], layouts[LT_A],
            pointers[LT_B], layouts[LT_B], &beta, pointers[LT_C], c_layout, pointers[LT_D],
            layouts[LT_D], choice.algo, device_pointer(step->workspace), step->workspace_bytes,
            stream);
}

static bool queue_batch(Vendor *v, const LibraryStep *step, void *stream) {
  const Operand *all = step->operands, *out = &all[OPERAND_OUT];
  const Operand *c = all[OPERAND_C].layout.rank ? &all[OPERAND_C] : out;
  LtCall call = {step, {&all[OPERAND_B], &all[OPERAND_A], c, out}, NULL, NULL, {NULL}};
  bool ok = open_lt(v) && describe_gemm(v, &call) && run_gemm(v, &call, stream);
  for (int i = 0; i < LT_MATRICES; i++)
    if (call.layouts[i]) v->lt.cublasLtMatrixLayoutDestroy(call.layouts[i]);
  if (call.preference) v->lt.cublasLtMatmulPreferenceDestroy(call.preference);
  if (call.operation) v->lt.cublasLtMatmulDescDestroy(call.operation);
  return ok;
}

// Some of cuBLASLt's kernels take no more matrices than a grid has blocks along z.
static bool queue_gemm(Vendor *v, const LibraryStep *step, void *stream) {
  enum { MOST_MATRICES = 65528 }; // a multiple of 8, which keeps the alignment
  int64_t count = step->operands[OPERAND_OUT].layout.dims[0];
  bool ok = true;
  for (int64_t first = 0; ok && first < count; first += MOST_MATRICES) {
    LibraryStep part = *step;
    for (int i = 0; i < OPERAND_COUNT; i++) {
      Operand *own = &part.operands[i];
      if (i == OPERAND_BIAS || !own->layout.rank) continue;
      own->layout.dims[0] = count - first < MOST_MATRICES ? count - first : (int64_t)MOST_MATRICES;
      own->address += (uint64_t)(first * own->layout.strides[0] * element_format(own->dtype).size);
    }
    ok = queue_batch(v, &part, stream);
  }
  return ok;
}

static bool dnn_succeeded(Vendor *v, int status, const char *call) {
  v->refused = status >= DNN_STATUS_BAD_PARAM && status < DNN_STATUS_NOT_SUPPORTED + 1000 &&
               status != DNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER &&
               status != DNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART &&
               status != DNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING &&
               status != DNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE;
  return !status || VENDOR_FAIL(v, "%s failed with status %d", call, status);
}

#define DNN(v, name, ...) dnn_succeeded(v, (v)->dnn.name(__VA_ARGS__), #name)
#define BIND_DNN(name, ...) bind_function(v, &v->dnn.name, library, #name) &&

static bool open_dnn(Vendor *v) {
  if (v->dnn_handle) return true;
  void *library = open_library(v, "libcudnn", CUDNN_VERSION_USED, CUDNN_VERSION_USED);
  if (!library)
    return VENDOR_FAIL(v, "@conv needs cuDNN, and there is no libcudnn.so.9. Install NVIDIA's "
                          "package, or put PyTorch's nvidia/cudnn/lib on LD_LIBRARY_PATH");
  // cuDNN loads cuBLASLt by name, and aborts if that fails, as it would in the toolkit's folder.
  open_library(v, "libcublasLt", v->driver_version / 1000, OLDEST_CUDA);
  bool ok = EACH_DNN_FUNCTION(BIND_DNN) DNN(v, cudnnCreate, &v->dnn_handle);
  v->refused = false;
  return ok;
}

typedef struct {
  const LibraryStep *step;
  int rank; // 4, unless all three dimensions in space count
  void *convolution, *descriptors[OPERAND_COUNT];
} DnnCall;

// The values of the dimensions that cuDNN is told of.
static void take_dimensions(int *out, const DnnCall *call, const int64_t *values) {
  for (int i = 0; i < call->rank; i++) out[i] = (int)values[i < 2 ? i : i + CONV_RANK - call->rank];
}

static bool describe_tensor(Vendor *v, DnnCall *call, int index) {
  static const int types[] = {DNN_DATA_DOUBLE, DNN_DATA_FLOAT, DNN_DATA_HALF, DNN_DATA_BFLOAT16};
  const Operand *operand = &call->step->operands[index];
  int channels = (int)operand->layout.count, type = types[operand->dtype];
  int dims[CONV_RANK] = {1, channels, 1, 1, 1}, strides[CONV_RANK] = {channels, 1, 1, 1, 1};
  if (index != OPERAND_BIAS) {
    take_dimensions(dims, call, operand->layout.dims);
    take_dimensions(strides, call, operand->layout.strides);
  }
  void **own = &call->descriptors[index];
  if (index == OPERAND_B)
    return DNN(v, cudnnCreateFilterDescriptor, own) &&
           DNN(v, cudnnSetFilterNdDescriptor, *own, type,
               call->step->channels_last ? DNN_TENSOR_NHWC : DNN_TENSOR_NCHW, call->rank, dims);
  return DNN(v, cudnnCreateTensorDescriptor, own) &&
         DNN(v, cudnnSetTensorNdDescriptor, *own, type, call->rank, dims, strides);
}

// Only FMA_MATH keeps float32 from being rounded to TF32.
static int math_of(const LibraryStep *step, int suggested) {
  return step->operands[OPERAND_A].dtype == DTYPE_FLOAT32 && !step->tf32 ? (int)DNN_FMA_MATH
                                                                         : suggested;
}

static bool describe_conv(Vendor *v, DnnCall *call) {
  const LibraryStep *step = call->step;
  int settings[CONV_SETTINGS][CONV_RANK];
  for (int i = 0; i < CONV_SETTINGS; i++) take_dimensions(settings[i], call, step->settings[i]);
  bool wide = step->operands[OPERAND_A].dtype == DTYPE_FLOAT64;
  bool ok =
      DNN(v, cudnnCreateConvolutionDescriptor, &call->convolution) &&
      DNN(v, cudnnSetConvolutionNdDescriptor, call->convolution, call->rank - 2,
          settings[CONV_PADDING] + 2, settings[CONV_STRIDE] + 2, settings[CONV_DILATION] + 2,
          DNN_CROSS_CORRELATION, wide ? DNN_DATA_DOUBLE : DNN_DATA_FLOAT) &&
      DNN(v, cudnnSetConvolutionGroupCount, call->convolution, (int)step->groups) &&
      DNN(v, cudnnSetConvolutionMathType, call->convolution, math_of(step, DNN_TENSOR_OP_MATH));
  for (int i = 0; ok && i <= OPERAND_BIAS; i++)
    ok = !step->operands[i].layout.rank || describe_tensor(v, call, i);
  return ok;
}

// The backward pass names the filter before the input, and is otherwise called alike.
static bool try_algorithm(Vendor *v, const DnnCall *call, const DnnAlgorithm *algorithm) {
  const LibraryStep *step = call->step;
  bool forward = step->operation == LIBRARY_CONV;
  int first = forward ? OPERAND_A : OPERAND_B, second = forward ? OPERAND_B : OPERAND_A;
  Scale alpha = scale_of(step, step->alpha), beta = scale_of(step, 0);
  int status = algorithm->status;
  if (!status && algorithm->memory > step->workspace_bytes) status = DNN_STATUS_NOT_SUPPORTED;
  if (!status)
    status =
        v->dnn.cudnnSetConvolutionMathType(call->convolution, math_of(step, algorithm->math_type));
  if (!status)
    status = (forward ? v->dnn.cudnnConvolutionForward : v->dnn.cudnnConvolutionBackwardData)(
        v->dnn_handle, &alpha, call->descriptors[first],
        device_pointer(step->operands[first].address), call->descriptors[second],
        device_pointer(step->operands[second].address), call->convolution, algorithm->algo,
        device_pointer(step->workspace), step->workspace_bytes, &beta,
        call->descriptors[OPERAND_OUT], device_pointer(step->operands[OPERAND_OUT].address));
  return dnn_succeeded(v, status, "cuDNN's convolution");
}

static uint64_t hash_conv(const LibraryStep *step) {
  uint64_t hash = step->workspace_bytes << 8 | (uint64_t)step->operands[OPERAND_A].dtype << 4 |
                  (uint64_t)step->operation << 2 | (uint64_t)step->channels_last << 1 | step->tf32;
  for (int i = 0; i < CONV_RANK; i++)
    for (int j = 0; j < CONV_SETTINGS; j++) // as many as the input, the filter and the output
      hash = (hash * 0x100000001B3 + (uint64_t)step->operands[j].layout.dims[i]) * 0x100000001B3 +
             (uint64_t)step->settings[j][i];
  return hash;
}

// It takes the first of the heuristic's choices that works. The FFTs and Winograd's come last, as
// they round worse than the simulator's sums, and spread a NaN over a whole tile.
static bool run_conv(Vendor *v, const DnnCall *call) {
  enum { MOST_CHOICES = 32 };
  uint64_t hash = hash_conv(call->step);
  size_t slot = (hash ^ hash >> 32) % (sizeof v->chosen / sizeof *v->chosen);
  if (v->chosen[slot].hash == hash) return try_algorithm(v, call, &v->chosen[slot].algorithm);
  void *x = call->descriptors[OPERAND_A], *filter = call->descriptors[OPERAND_B];
  void *out = call->descriptors[OPERAND_OUT];
  DnnAlgorithm choices[MOST_CHOICES];
  int found = 0;
  if (!(call->step->operation == LIBRARY_CONV
            ? DNN(v, cudnnGetConvolutionForwardAlgorithm_v7, v->dnn_handle, x, filter,
                  call->convolution, out, MOST_CHOICES, &found, choices)
            : DNN(v, cudnnGetConvolutionBackwardDataAlgorithm_v7, v->dnn_handle, filter, x,
                  call->convolution, out, MOST_CHOICES, &found, choices)))
    return false;
  int first_transform = call->step->operation == LIBRARY_CONV
                            ? (int)DNN_CONVOLUTION_FWD_ALGO_FFT
                            : (int)DNN_CONVOLUTION_BWD_DATA_ALGO_FFT;
  const DnnAlgorithm *faulty = NULL; // a choice that failed through the machine's fault
  for (int i = 0; i < 2 * found; i++) {
    const DnnAlgorithm *choice = &choices[i % found];
    if ((choice->algo >= first_transform) != (i >= found)) continue;
    if (try_algorithm(v, call, choice)) {
      v->chosen[slot].hash = hash;
      v->chosen[slot].algorithm = *choice;
      return true;
    }
    if (!v->refused) faulty = choice;
  }
  return faulty ? try_algorithm(v, call, faulty)
                : dnn_succeeded(v, DNN_STATUS_NOT_SUPPORTED, "cuDNN's heuristic");
}

static bool queue_conv(Vendor *v, const LibraryStep *step, void *stream) {
  const Operand *all = step->operands;
  bool is_flat = all[OPERAND_A].layout.dims[2] * all[OPERAND_B].layout.dims[2] *
                         all[OPERAND_OUT].layout.dims[2] ==
                     1 &&
                 !step->settings[CONV_PADDING][2];
  DnnCall call = {step, CONV_RANK - is_flat, NULL, {NULL}};
  Scale one = scale_of(step, 1);
  bool ok = open_dnn(v) && DNN(v, cudnnSetStream, v->dnn_handle, stream) &&
            describe_conv(v, &call) && run_conv(v, &call) &&
            (!all[OPERAND_BIAS].layout.rank ||
             DNN(v, cudnnAddTensor, v->dnn_handle, &one, call.descriptors[OPERAND_BIAS],
                 device_pointer(all[OPERAND_BIAS].address), &one, call.descriptors[OPERAND_OUT],
                 device_pointer(all[OPERAND_OUT].address)));
  for (int i = 0; i < OPERAND_COUNT; i++)
    if (call.descriptors[i])
      (i == OPERAND_B ? v->dnn.cudnnDestroyFilterDescriptor
                      : v->dnn.cudnnDestroyTensorDescriptor)(call.descriptors[i]);
  if (call.convolution) v->dnn.cudnnDestroyConvolutionDescriptor(call.convolution);
  return ok;
}

bool vendor_queue(Vendor *vendor, const LibraryStep *step, void *stream) {
  vendor->refused = false;
  return (step->operation == LIBRARY_GEMM ? queue_gemm : queue_conv)(vendor, step, stream);
}

void vendor_close(Vendor *vendor) {
  if (vendor->lt_handle) vendor->lt.cublasLtDestroy(vendor->lt_handle);
  if (vendor->dnn_handle) vendor->dnn.cudnnDestroy(vendor->dnn_handle);
}
