#include <bit>
#include <complex>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdint>
#include <cub/cub.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <tuple>

namespace cg = cooperative_groups;

__global__ void k(float *y, int64_t n) {
  using Reduce = cub::BlockReduce<float, BLOCK>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, BLOCK);
  float top = Reduce(storage).Reduce(threadIdx.x < n ? y[threadIdx.x] : -INFINITY, cub::Max());
  barrier.arrive_and_wait();
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto [sum, bits] =
      std::make_tuple(cg::reduce(warp, top, cg::plus<float>()), std::bit_cast<uint32_t>(top));
  y[std::popcount(bits)] = std::complex<float>(sum, 1).real();
}
