// Hopper's own way, in tiles of 128 x 256. One thread has the copy engine fetch boxes of a and b into
// a ring of stages, while two warpgroups multiply them straight from shared memory, each with one
// wgmma group always in flight. Blocks are persistent, so the ring fills for the next tile during the
// epilogue. A box reads zeros past the edges, so only the stores need bounds.
// @require arch == 90
// @tune STAGES = 4, 3
// @tensor_map a_map = a[m, k] box[128, 64] swizzle 128
// @tensor_map b_map = b[n, k] box[256, 64] swizzle 128
// @launch gemm<<<min(cdiv(m, 128) * cdiv(n, 256), sm_count), 288, STAGES * 49152 + 1024>>>(a_map, b_map, c, m, n, k)
#include <cuda.h>
#include <cuda_bf16.h>

constexpr int ROWS = 128, COLUMNS = 256, DEPTH = 64, CONSUMER_WARPS = 8;
constexpr int A_BYTES = ROWS * DEPTH * 2, STAGE_BYTES = A_BYTES + COLUMNS * DEPTH * 2;

__device__ void wait(unsigned barrier, int parity) {
  asm volatile("{ .reg .pred done; again:"
               "mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(barrier),
               "r"(parity)
               : "memory");
}

__device__ void release(unsigned barrier) {
  if (threadIdx.x % 32 == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ void fetch(unsigned to, const CUtensorMap &map, int column, int row, unsigned barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
               "l"(&map), "r"(column), "r"(row), "r"(barrier)
               : "memory");
}

// Rows of 128 bytes, swizzled, with 1,024 bytes from one group of 8 rows to the next.
__device__ unsigned long long descriptor(unsigned address) {
  return 1ull << 62 | 64ull << 32 | 1 << 16 | (address & 0x3ffff) >> 4;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112)
#define EIGHT(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7"
#define TEN(t) EIGHT(t) ", %" #t "8, %" #t "9, "

__device__ void multiply(float (&d)[128], unsigned a, unsigned b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
                   TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) EIGHT(12) "}, %128, %129, 1, 1, 1, 0, 0;"
               : SUMS
               : "l"(descriptor(a)), "l"(descriptor(b)));
}

// A lane holds 2 of each 8 columns. Four lanes trade them, so that each stores 16 bytes.
__device__ void store(__nv_bfloat16 *c, const float (&d)[128], int top, int left, int m, int n) {
  int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 16; i++) {
    __nv_bfloat162 pairs[4];
#pragma unroll
    for (int j = 0; j < 4; j++) {
      int at = i / 2 * 16 + j * 4 + i % 2 * 2;
      pairs[j] = __floats2bfloat162_rn(d[at], d[at + 1]);
    }
#pragma unroll
    for (int round = 0; round < 4; round++) {
      int bit = 1 + round / 2, low = round % 2 * (3 - bit), high = low + bit;
      __nv_bfloat162 got = __shfl_xor_sync(~0u, lane & bit ? pairs[low] : pairs[high], bit);
      if (lane & bit) pairs[low] = got;
      else pairs[high] = got;
    }
    int row = top + i % 2 * 8 + lane / 4, column = left + i / 2 * 32 + lane % 4 * 8;
    const unsigned *words = (const unsigned *)pairs;
    if (row < m && column < n) (uint4 &)c[row * n + column] = {words[0], words[1], words[2], words[3]};
  }
}

__global__ void __launch_bounds__(288)
    gemm(const __grid_constant__ CUtensorMap a_map, const __grid_constant__ CUtensorMap b_map,
         __nv_bfloat16 *c, int m, int n, int k) {
  extern __shared__ char ring[];
  __shared__ unsigned long long barriers[2][STAGES];
  unsigned stages = (__cvta_generic_to_shared(ring) + 1023) & ~1023;
  unsigned full = __cvta_generic_to_shared(barriers[0]), empty = full + 8 * STAGES;
  int warp = threadIdx.x / 32, steps = (k + DEPTH - 1) / DEPTH, down = (m + ROWS - 1) / ROWS;
  if (threadIdx.x < STAGES) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(full + 8 * threadIdx.x));
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(empty + 8 * threadIdx.x), "n"(CONSUMER_WARPS));
    asm volatile("fence.proxy.async.shared::cta;");
  }
  __syncthreads();
  if (threadIdx.x > 32 * CONSUMER_WARPS) return;

  unsigned turn = 0; // counts the uses of all stages
  for (int tile = blockIdx.x; tile / down * COLUMNS < n; tile += gridDim.x) {
    int top = tile % down * ROWS, left = tile / down * COLUMNS;
    if (warp == CONSUMER_WARPS) {
      for (int step = 0; step < steps; step++, turn++) {
        unsigned stage = turn % STAGES, boxes = stages + stage * STAGE_BYTES, arrived = full + 8 * stage;
        if (turn >= STAGES) wait(empty + 8 * stage, (turn / STAGES - 1) % 2);
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "n"(STAGE_BYTES));
        fetch(boxes, a_map, step * DEPTH, top, arrived);
        fetch(boxes + A_BYTES, b_map, step * DEPTH, left, arrived);
      }
      continue;
    }
    float d[128] = {};
    asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
    for (int step = 0; step < steps; step++, turn++) {
      unsigned stage = turn % STAGES, boxes = stages + stage * STAGE_BYTES;
      wait(full + 8 * stage, turn / STAGES % 2);
#pragma unroll
      for (int part = 0; part < 4; part++)
        multiply(d, boxes + warp / 4 * A_BYTES / 2 + 32 * part, boxes + A_BYTES + 32 * part);
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (step) release(empty + 8 * ((turn - 1) % STAGES));
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    release(empty + 8 * ((turn - 1) % STAGES));
    store(c, d, top + warp * 16, left, m, n);
  }
}
