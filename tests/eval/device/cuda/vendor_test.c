// The declarations of NVIDIA's libraries, against their own headers where the toolkit has them.
#include "eval/device/cuda/vendor.h"
#include "tests/support/test.h"

#define SAME(ours, theirs) assert_int_equal(ours, theirs)

#ifdef TOOLKIT_HAS_CUBLAS
#include <cublasLt.h>
#endif
#ifdef TOOLKIT_HAS_CUDNN
#include <cudnn.h>
#endif

TEST(cublas_is_declared_as_nvidia_declares_it) {
#ifdef TOOLKIT_HAS_CUBLAS
#define SAME_AS(prefix, name) SAME(LT_##name, prefix##name);
  SAME_AS(CUBLAS_STATUS_, INVALID_VALUE) SAME_AS(CUBLAS_STATUS_, ARCH_MISMATCH);
  SAME_AS(CUBLAS_STATUS_, NOT_SUPPORTED) SAME_AS(CUDA_, R_32F) SAME_AS(CUDA_, R_64F);
  SAME_AS(CUDA_, R_16F) SAME_AS(CUDA_, R_16BF) SAME_AS(CUDA_, R_8F_E4M3) SAME_AS(CUDA_, R_8F_E5M2);
  SAME_AS(CUBLAS_, COMPUTE_32F) SAME_AS(CUBLAS_, COMPUTE_64F);
  SAME_AS(CUBLAS_, COMPUTE_32F_FAST_TF32) SAME_AS(CUBLASLT_MATMUL_, DESC_TRANSA);
  SAME_AS(CUBLASLT_MATMUL_, DESC_TRANSB) SAME_AS(CUBLASLT_MATMUL_, DESC_EPILOGUE);
  SAME_AS(CUBLASLT_MATMUL_, DESC_BIAS_POINTER) SAME_AS(CUBLASLT_, EPILOGUE_RELU);
  SAME_AS(CUBLASLT_, EPILOGUE_BIAS) SAME_AS(CUBLASLT_, EPILOGUE_GELU);
  SAME_AS(CUBLASLT_MATRIX_, LAYOUT_BATCH_COUNT) SAME_AS(CUBLASLT_, REDUCTION_SCHEME_COMPUTE_TYPE);
  SAME_AS(CUBLASLT_MATRIX_, LAYOUT_STRIDED_BATCH_OFFSET);
  SAME_AS(CUBLASLT_MATMUL_, PREF_MAX_WORKSPACE_BYTES);
  SAME_AS(CUBLASLT_MATMUL_, PREF_REDUCTION_SCHEME_MASK);
  SAME_AS(CUBLASLT_MATMUL_, PREF_MIN_ALIGNMENT_A_BYTES);
  SAME(LT_PREF_MIN_ALIGNMENT_A_BYTES + 3, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
  SAME(1, CUBLAS_OP_T);
  SAME(sizeof(LtHeuristic), sizeof(cublasLtMatmulHeuristicResult_t));
  SAME(offsetof(LtHeuristic, state), offsetof(cublasLtMatmulHeuristicResult_t, state));
#else
  skip();
#endif
}

TEST(cudnn_is_declared_as_nvidia_declares_it) {
#ifdef TOOLKIT_HAS_CUDNN
#define SAME_IN_CUDNN(name) SAME(DNN_##name, CUDNN_##name)
  SAME_IN_CUDNN(STATUS_BAD_PARAM), SAME_IN_CUDNN(STATUS_NOT_SUPPORTED);
  SAME_IN_CUDNN(STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE), SAME_IN_CUDNN(CROSS_CORRELATION);
  SAME_IN_CUDNN(STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER);
  SAME_IN_CUDNN(STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART);
  SAME_IN_CUDNN(STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING);
  SAME_IN_CUDNN(CONVOLUTION_FWD_ALGO_FFT), SAME_IN_CUDNN(CONVOLUTION_BWD_DATA_ALGO_FFT);
  SAME_IN_CUDNN(DATA_FLOAT), SAME_IN_CUDNN(DATA_DOUBLE), SAME_IN_CUDNN(DATA_HALF);
  SAME_IN_CUDNN(DATA_BFLOAT16), SAME_IN_CUDNN(TENSOR_NCHW), SAME_IN_CUDNN(TENSOR_NHWC);
  SAME_IN_CUDNN(TENSOR_OP_MATH), SAME_IN_CUDNN(FMA_MATH);
  SAME(sizeof(DnnAlgorithm), sizeof(cudnnConvolutionFwdAlgoPerf_t));
  SAME(sizeof(DnnAlgorithm), sizeof(cudnnConvolutionBwdDataAlgoPerf_t));
  SAME(offsetof(DnnAlgorithm, math_type), offsetof(cudnnConvolutionFwdAlgoPerf_t, mathType));
#else
  skip();
#endif
}

TEST(a_missing_library_says_how_to_install_it) {
  Vendor vendor = {.driver_version = 11000, .folder = ""}; // older than any that is looked for
  assert_false(
      vendor_queue(&vendor, &(LibraryStep){.operands[OPERAND_OUT].layout.dims = {1}}, NULL) ||
      vendor.refused);
  assert_contains(vendor.message, "@gemm needs cuBLAS");
}
