#include "eval/device/cuda/blas.h"

#include "eval/device/cuda/cublas_subset.h"
#include "eval/device/cuda/memory.h"
#include "eval/device/cuda/steps.h"

#define BLAS_FUNCTIONS(X)                                                                          \
  X(cublasCreate_v2)                                                                               \
  X(cublasDestroy_v2) X(cublasSetStream_v2) X(cublasGemmEx) X(cublasGemmStridedBatchedEx)

#define GEMM_SECONDS 120.0

typedef struct {
  struct {
    BLAS_FUNCTIONS(LIBRARY_FIELD)
  } api;
  cublasHandle_t handle;
  cudaDataType type, result_type;
  const Gemm *gemm;
} Blas;

static bool find_type(cudaDataType *out, Dtype dtype) {
  static const cudaDataType types[] = {[DTYPE_FLOAT64] = CUDA_R_64F,
                                       [DTYPE_FLOAT32] = CUDA_R_32F,
                                       [DTYPE_FLOAT16] = CUDA_R_16F,
                                       [DTYPE_BFLOAT16] = CUDA_R_16BF};
  if (dtype < COUNT(types)) *out = types[dtype];
  return dtype < COUNT(types);
}

static bool open_blas(Blas *blas, const Gpu *gpu) {
  static const char *const symbols[] = {BLAS_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  Error ignored;
  void *library = gpu->cublas ? library_open(gpu->cublas, &ignored) : NULL;
  return library && library_bind(&blas->api, library, symbols, &ignored) &&
         blas->api.cublasCreate_v2(&blas->handle) == CUBLAS_STATUS_SUCCESS;
}

static void *pointer_to(const Allocation *memory) {
  return (void *)memory->address; // NOLINT(performance-no-int-to-ptr): the GPU's
}

// cuBLAS is column-major, so it is asked for the transpose: cᵀ = bᵀ aᵀ. Float32 gets no TF32.
static cublasStatus_t call_gemm(const Blas *blas) {
  const Gemm *p = blas->gemm;
  static const float floats[] = {1, 0};
  static const double doubles[] = {1, 0};
  bool wide = p->dtype == DTYPE_FLOAT64;
  const void *one = wide ? (const void *)&doubles[0] : &floats[0];
  const void *zero = wide ? (const void *)&doubles[1] : &floats[1];
  cublasComputeType_t compute = wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  cublasOperation_t op_a = p->a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  cublasOperation_t op_b = p->b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  int row_a = p->a_transposed ? p->m : p->k, row_b = p->b_transposed ? p->k : p->n;
  void *a = pointer_to(p->a), *b = pointer_to(p->b), *c = pointer_to(p->c);
  if (p->batch == 1)
    return blas->api.cublasGemmEx(blas->handle, op_b, op_a, p->n, p->m, p->k, one, b, blas->type,
                                  row_b, a, blas->type, row_a, zero, c, blas->result_type, p->n,
                                  compute, CUBLAS_GEMM_DEFAULT);
  long long m = p->m, n = p->n, k = p->k;
  return blas->api.cublasGemmStridedBatchedEx(blas->handle, op_b, op_a, p->n, p->m, p->k, one, b,
                                              blas->type, row_b, k * n, a, blas->type, row_a, m * k,
                                              zero, c, blas->result_type, p->n, m * n, p->batch,
                                              compute, CUBLAS_GEMM_DEFAULT);
}

static CUresult queue_gemm(void *blas) {
  return call_gemm(blas) == CUBLAS_STATUS_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

// The first call has cuBLAS load its kernels, which it cannot do while a graph is captured. `*out`
// stays 0 if cuBLAS refuses, or the records are flawed.
static bool time_gemm(double *out, Gpu *gpu, Blas *blas, CacheState cache, Error *err) {
  CUresult result = queue_gemm(blas);
  Arena arena = {0};
  Timeline timeline;
  TimedWork work = {queue_gemm, blas, NULL, cache, GEMM_SECONDS};
  bool ok = gpu_finish(gpu, err) &&
            (result != CUDA_SUCCESS || time_as_graph(&timeline, &result, &arena, gpu, &work, err));
  if (ok && result == CUDA_SUCCESS && !timeline.flaw) *out = timeline_us(&timeline);
  arena_free(&arena);
  return ok && (result == CUDA_SUCCESS || gpu_finish(gpu, err));
}

// The handle goes at once: its workspace, which a kernel could reach, holds parts of the right
// output.
bool blas_time_gemm(double *time_us, Gpu *gpu, const Gemm *gemm, CacheState cache, Error *err) {
  Blas blas = {.gemm = gemm};
  *time_us = 0;
  if (!find_type(&blas.type, gemm->dtype) || !find_type(&blas.result_type, gemm->result_dtype) ||
      !open_blas(&blas, gpu))
    return true;
  const Binding operands[] = {{.memory = gemm->a}, {.memory = gemm->b}, {.memory = gemm->c}};
  bool ok = blas.api.cublasSetStream_v2(blas.handle, gpu->stream) != CUBLAS_STATUS_SUCCESS ||
            (memory_show_only(gpu, operands, COUNT(operands), err) &&
             time_gemm(time_us, gpu, &blas, cache, err));
  if (!gpu->device.lost) blas.api.cublasDestroy_v2(blas.handle);
  return ok;
}
