#include "cuda_runtime.h"
#include <cuComplex.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <math_constants.h>
#include <mma.h>
#include <vector_types.h>

using namespace nvcuda;

__global__ void k(const half *x, float *y, __nv_fp8_e4m3 *z) {
  __shared__ alignas(16) half tile[256];
  __pipeline_memcpy_async(tile + threadIdx.x * 8, x + threadIdx.x * 8, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.0f);
  wmma::load_matrix_sync(a, tile, 16);
  wmma::load_matrix_sync(b, tile, 16);
  wmma::mma_sync(sum, a, b, sum);
  wmma::store_matrix_sync(y, sum, 16, wmma::mem_row_major);
  *z = __nv_fp8_e4m3(*y);
  asm volatile("wgmma.fence.sync.aligned;");
}
