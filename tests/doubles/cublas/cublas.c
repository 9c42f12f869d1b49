// cublas.c: the stand-in for cuBLAS. Every product takes 7 µs.
#include "eval/dtype.h"
#include "tests/doubles/cuda/stand_in.h"

#pragma GCC visibility push(default)
#include "eval/device/cuda/cublas_subset.h"
#pragma GCC visibility pop

enum { PRODUCT_NANOSECONDS = 7000 };

static struct cublasContext {
  bool open;
  CUstream stream;
} the_handle;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
  REQUIRE(!the_handle.open);
  the_handle = (struct cublasContext){.open = true};
  *handle = &the_handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  REQUIRE(handle->open);
  handle->open = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream streamId) {
  handle->stream = streamId;
  return CUBLAS_STATUS_SUCCESS;
}

// Column-major, as it is after its operation.
typedef struct {
  char *data;
  Dtype dtype;
  size_t row_step, column_step; // in bytes
} Matrix;

static Matrix matrix(const void *address, long long skip, cudaDataType type, int rows, int columns,
                     int leading, cublasOperation_t operation) {
  Dtype dtype = type == CUDA_R_64F   ? DTYPE_FLOAT64
                : type == CUDA_R_32F ? DTYPE_FLOAT32
                : type == CUDA_R_16F ? DTYPE_FLOAT16
                                     : DTYPE_BFLOAT16;
  bool plain = operation == CUBLAS_OP_N;
  size_t size = dtype_info(dtype)->size, stride = size * leading;
  REQUIRE(leading >= (plain ? rows : columns));
  char *data = stand_in_view((uintptr_t)address + skip * size, stride * (plain ? columns : rows));
  return (Matrix){data, dtype, plain ? size : stride, plain ? stride : size};
}

static char *element(Matrix matrix, int row, int column) {
  return matrix.data + row * matrix.row_step + column * matrix.column_step;
}

static void multiply(Matrix c, Matrix a, Matrix b, int m, int n, int k) {
  for (int i = 0; i < m * n; i++) {
    double sum = 0, x, y;
    for (int j = 0; j < k; j++, sum += x * y) {
      dtype_decode(&x, a.dtype, element(a, i % m, j), 1);
      dtype_decode(&y, b.dtype, element(b, j, i / m), 1);
    }
    dtype_encode(element(c, i % m, i / m), c.dtype, &sum, 1);
  }
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void *alpha, const void *A, cudaDataType Atype,
                                          int lda, long long strideA, const void *B,
                                          cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount,
                                          cublasComputeType_t computeType, cublasGemmAlgo_t algo) {
  bool wide = Atype == CUDA_R_64F;
  REQUIRE(handle->open && Atype == Btype && algo == CUBLAS_GEMM_DEFAULT);
  REQUIRE(computeType == (wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F));
  REQUIRE(wide ? *(const double *)alpha == 1 : *(const float *)alpha == 1);
  REQUIRE(wide ? *(const double *)beta == 0 : *(const float *)beta == 0);
  stand_in_pretend_kernel(handle->stream, PRODUCT_NANOSECONDS);
  for (int i = 0; i < batchCount; i++)
    multiply(matrix(C, i * strideC, Ctype, m, n, ldc, CUBLAS_OP_N),
             matrix(A, i * strideA, Atype, m, k, lda, transa),
             matrix(B, i * strideB, Btype, k, n, ldb, transb), m, n, k);
  return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t one_product(cublasHandle_t handle, cublasOperation_t transa,
                                  cublasOperation_t transb, int m, int n, int k, const void *alpha,
                                  const void *A, cudaDataType Atype, int lda, const void *B,
                                  cudaDataType Btype, int ldb, const void *beta, void *C,
                                  cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                                  cublasGemmAlgo_t algo) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B,
                                    Btype, ldb, 0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}

MAY_BE_MISSING(cublasGemmEx, one_product, old_cublas);
