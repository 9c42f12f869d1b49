#include <cuda_pipeline.h>

// 1 x 64: race: k.cu:11: race on shared `tile[0]`: thread 0 overwrites what thread 32 read at line 12
CASE(lacks_a_barrier_after_writing) {
  __shared__ int tile[64];
  if (T < 32) tile[T + 32] = 0;
  __syncthreads();
  tile[T] = T;
  y[T] = tile[T ^ 32];
}

// 1 x 64: race: with no barrier between
CASE(lacks_a_barrier_after_reading) {
  __shared__ int tile[64];
  int sum = 0;
  for (int i = 0; i < n; i += 64) {
    tile[T] = x[i + T];
    __syncthreads();
    sum += tile[63 - T];
  }
  y[T] = sum;
}

// 1 x 64: ok
CASE(alternates_between_buffers) {
  __shared__ int tiles[2][64];
  int sum = 0;
  for (int i = 0; i < n / 64; i++) {
    tiles[i % 2][T] = x[i * 64 + T];
    __syncthreads();
    sum += tiles[i % 2][63 - T];
  }
  y[T] = sum;
}

// 1 x 32: race: need not run in step
CASE(counts_on_lanes_in_step) {
  __shared__ volatile int sums[64];
  sums[T] = sums[T + 32] = x[T];
  __syncthreads();
  for (int step = 16; step; step /= 2) sums[T] = sums[T] + sums[T + step];
  y[T] = sums[0];
}

// 1 x 32: ok
CASE(syncs_each_half_of_a_warp) {
  __shared__ int tile[32];
  tile[T] = T;
  __syncwarp(T < 16 ? 0xffff : 0xffff0000);
  y[T] = tile[T ^ 1];
}

// 1 x 32: race: __syncwarp
CASE(reads_from_the_other_half) {
  __shared__ int tile[32];
  tile[T] = T;
  __syncwarp(T < 16 ? 0xffff : 0xffff0000);
  y[T] = tile[T ^ 16];
}

// 2 x 64: ok
CASE(writes_neighbouring_bytes) {
  ((char *)y)[T * 2 + blockIdx.x] = T;
}

// 3 x 64: ok
CASE(all_write_one_value) {
  __shared__ int shared;
  shared = x[5];
  y[0] = ((volatile int &)shared);
}

// 2 x 32: race: thread 0 of block 1 overwrites what thread 0 of block 0 wrote
CASE(blocks_write_one_place) {
  y[T] = blockIdx.x;
}

// 1 x 32: race: race on `y[0]`
CASE(lanes_write_one_place) {
  y[0] = T;
}

// 2 x 32: race: nothing orders the two blocks
CASE(one_block_clears_what_the_others_add_to) {
  if (!blockIdx.x && !T) y[0] = 0;
  __syncthreads();
  atomicAdd(y, 1);
}

__device__ unsigned tickets;

// 3 x 1: race: thread 0 of block 2 reads what thread 0 of block 1 wrote
CASE(the_last_in_the_grid_reads_the_total) {
  atomicAdd(&tickets, 1);
  if (blockIdx.x == 2) y[0] = tickets;
}

// 1 x 32: race: __syncwarp
CASE(swaps_through_volatile_global_memory) {
  volatile int *tile = z;
  tile[T] = T;
  y[T] = tile[T ^ 1];
}

template <bool FENCE> __device__ void last_block_sums(const int *x, int *y, int *z) {
  __shared__ bool last;
  z[blockIdx.x * 64 + T] = x[T];
  if (FENCE) __threadfence();
  __syncthreads();
  if (!T) last = atomicAdd(&tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (last) y[T] = z[T] + z[127 - T] + z[128 + T], tickets = 0;
}

// 3 x 64: ok
CASE(the_last_block_sums_after_a_fence) {
  last_block_sums<true>(x, y, z);
}

// 3 x 64: race: __threadfence
CASE(the_last_block_sums_without_a_fence) {
  last_block_sums<false>(x, y, z);
}

// 4 x 64: ok
CASE(resident_blocks_wait_for_each_other) {
  z[blockIdx.x * 64 + T] = blockIdx.x;
  __syncthreads();
  if (!T) {
    __threadfence();
    atomicAdd(&tickets, 1);
    while (*(volatile unsigned *)&tickets < gridDim.x) {}
  }
  __syncthreads();
  EXPECT(z[255 - blockIdx.x * 64 - T] == 3 - blockIdx.x);
}

// 1 x 64: ok
CASE(lanes_take_turns_with_a_lock) {
  __shared__ int lock, total;
  if (!T) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  __threadfence_block();
  total += x[T];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  EXPECT(total == 63 * 32);
}

__device__ int largest;

// 3 x 64: ok
CASE(peeks_before_a_compare_and_swap) {
  int seen = largest, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(&largest, assumed, max(assumed, x[T] + (int)blockIdx.x));
  } while (seen != assumed);
}

// 2 x 32: race: race on `largest[0]`
CASE(uses_block_atomics_across_blocks) {
  atomicAdd_block(&largest, 1);
}

template <int DISTANCE> __device__ void pass_within_pairs(int *y) {
  __shared__ int tile[128];
  tile[T] = T;
  asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 64) : "memory");
  y[T] = tile[T ^ DISTANCE];
}

// 1 x 128: ok
CASE(a_named_barrier_orders_its_warps) {
  pass_within_pairs<32>(y);
}

// 1 x 128: race: no barrier
CASE(a_named_barrier_orders_no_others) {
  pass_within_pairs<64>(y);
}

template <int PENDING> __device__ void copy_two_groups(const int *x) {
  __shared__ int tiles[2][64];
  for (int i = 0; i < 2; i++) {
    __pipeline_memcpy_async(&tiles[i][T], x + 64 * i + T, 4);
    __pipeline_commit();
  }
  __pipeline_wait_prior(PENDING);
  __syncthreads();
  EXPECT(tiles[0][63 - T] == 63 - T);
}

// 1 x 64: ok
CASE(waits_for_its_copy) {
  copy_two_groups<1>(x);
}

// 1 x 64: race: before its thread has waited
CASE(reads_a_pending_copy) {
  copy_two_groups<2>(x);
}
