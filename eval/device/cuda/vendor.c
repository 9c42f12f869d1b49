#include "eval/device/cuda/vendor.h"

#include <dlfcn.h>
#include <stdio.h>

enum { OLDEST_CUDA = 12, BEST_ALIGNMENT = 256 };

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
      LT_SET(v, MatmulPreference, call->preference, LT_PREF_REDUCTION_SCHEME_MASK, reductions);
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

static bool queue_gemm(Vendor *v, const LibraryStep *step, void *stream) {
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

bool vendor_queue(Vendor *vendor, const LibraryStep *step, void *stream) {
  vendor->refused = false;
  return queue_gemm(vendor, step, stream);
}

void vendor_close(Vendor *vendor) {
  if (vendor->lt_handle) vendor->lt.cublasLtDestroy(vendor->lt_handle);
}
