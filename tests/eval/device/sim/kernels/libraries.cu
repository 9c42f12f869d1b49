#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/cub.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

// 2 x 96: ok
CASE(cub_reduces_and_scans) {
  using Reduce = cub::BlockReduce<int, 96>;
  using Scan = cub::BlockScan<int, 96>;
  __shared__ Reduce::TempStorage reducing;
  __shared__ Scan::TempStorage scanning;
  int sum = Reduce(reducing).Sum(x[T], x[70]), before;
  Scan(scanning).ExclusiveSum(x[T], before);
  EXPECT((T || sum == 69 * 35) && before == T * (T - 1) / 2);
}

// 1 x 64: ok
CASE(cub_sorts) {
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  __shared__ Sort::TempStorage sorting;
  int keys[2] = {x[T] * 37 % 128, x[T + 64] * 37 % 128};
  Sort(sorting).Sort(keys);
  EXPECT(keys[0] == 2 * T && keys[1] == 2 * T + 1);
}

// 2 x 128: ok
CASE(groups_reduce_and_scan) {
  auto block = cg::this_thread_block();
  EXPECT(cg::reduce(cg::tiled_partition<64>(block), x[T], cg::plus<int>()) == 2016 + T / 64 * 4096);
  EXPECT(cg::inclusive_scan(cg::tiled_partition<8>(block), x[1]) == T % 8 + 1);
  if (x[T] % 4 == 1) EXPECT(cg::reduce(cg::coalesced_threads(), 1.0f, cg::plus<float>()) == 8);
}

// 2 x 64: ok
CASE(groups_copy) {
  __shared__ int tile[128];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, tile, x, sizeof tile);
  cg::wait(block);
  EXPECT(tile[127 - T] == 127 - T);
}

// 2 x 64: ok
CASE(a_pipeline_passes_tiles) {
  __shared__ int tiles[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int used = 0, fetched = 0; used < n / 64; used++) {
    for (; fetched < min(n / 64, used + 2); fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], x + 64 * fetched, sizeof tiles[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    EXPECT(tiles[used % 2][63 - T] == 64 * used + 63 - T);
    pipeline.consumer_release();
  }
}

template <bool WAIT> __device__ void pass_through_a_barrier(int *y) {
  __shared__ int tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (!T) init(&barrier, 64);
  __syncthreads();
  tile[T] = T;
  auto token = barrier.arrive();
  if (WAIT) barrier.wait(std::move(token));
  y[T] = tile[T ^ 32];
}

// 2 x 64: ok
CASE(arrives_and_waits) {
  pass_through_a_barrier<true>(y);
}

// 1 x 64: race: race on shared `tile
CASE(arrives_but_does_not_wait) {
  pass_through_a_barrier<false>(y);
}

// 2 x 64: ok
CASE(a_barrier_awaits_a_bulk_copy) {
  __shared__ __align__(16) int tile[128];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (!T) init(&barrier, 64);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), tile, x, cuda::aligned_size_t<16>(sizeof tile), barrier);
  barrier.arrive_and_wait();
  EXPECT(tile[127 - T] == 127 - T);
}

// 1 x 64: ok
CASE(cub_scans_a_tile_whose_end_was_never_loaded) {
  using Load = cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, 64, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Load::TempStorage loading;
  __shared__ Scan::TempStorage scanning;
  int items[4], count = x[150];
  Load(loading).Load(x, items, count);
  Scan(scanning).ExclusiveSum(items, items);
  for (int i = 4 * T; i < 4 * T + 4; i++) EXPECT(i >= count || items[i % 4] == i * (i - 1) / 2);
}
