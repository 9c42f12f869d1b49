// FlashAttention-3. One thread has the copy engine fill a ring with tiles of k and v, and each of
// GROUPS warpgroups holds 64 queries. A warpgroup starts one tile's scores and the last tile's product
// with v together, and works out the softmax while the second is still on the tensor cores.
// @require arch == 90
// @tune GROUPS = 1, 2
// @tune KEYS = 64, 128
// @tune STAGES = 3, 2, 4
// @tensor_map q_map = q[heads, length, dim] box[1, 64 * GROUPS, 64] swizzle 128
// @tensor_map k_map = k[heads, length, dim] box[1, KEYS, 64] swizzle 128
// @tensor_map v_map = v[heads, length, dim] box[1, KEYS, 64] swizzle 128
// @launch attention<<<dim3(heads, cdiv(length, 64 * GROUPS)), 128 * GROUPS + 32, 8192 * GROUPS + STAGES * KEYS * 256 + 1024>>>(q_map, k_map, v_map, out, length, scale * 1.4426950408889634)
#include <cuda.h>
#include <cuda_fp16.h>

constexpr int DIM = 64, Q_BYTES = 8192 * GROUPS, TILE_BYTES = KEYS * 128;

__device__ void wait(unsigned barrier, int parity) {
  asm volatile("{ .reg .pred done; again:"
               "mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(barrier),
               "r"(parity)
               : "memory");
}

__device__ void fetch(unsigned to, const CUtensorMap &map, int row, unsigned barrier) {
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
               " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
               "l"(&map), "r"(0), "r"(row), "r"(blockIdx.x), "r"(barrier)
               : "memory");
}

// Rows of 128 bytes, swizzled, with 1,024 bytes from one group of 8 rows to the next.
__device__ unsigned long long descriptor(unsigned address) {
  return 1ull << 62 | 64ull << 32 | 1 << 16 | (address & 0x3ffff) >> 4;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS64 SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define SIXTY TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
#define THIRTY_TWO TEN() TEN(1) TEN(2) "%30, %31"

// d = a times the transpose of b, or with ADD, d plus that.
template <int N, int ADD> __device__ void score(float (&d)[N / 2], unsigned a, unsigned b) {
  if constexpr (N == 64)
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" THIRTY_TWO "}, %32, %33, %34, 1, 1, 0, 0;"
                 : SIXTEEN(0), SIXTEEN(16)
                 : "l"(descriptor(a)), "l"(descriptor(b)), "n"(ADD));
  else
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" SIXTY "%60, %61, %62, %63}, %64, %65, %66, 1, 1, 0, 0;"
                 : SUMS64
                 : "l"(descriptor(a)), "l"(descriptor(b)), "n"(ADD));
}

__device__ void gather(float (&d)[DIM / 2], const unsigned *a, unsigned b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" THIRTY_TWO "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
               : SIXTEEN(0), SIXTEEN(16)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(b)));
}

// Keeps the compiler from moving a use of `d` across a fence or a wait.
template <int N> __device__ void pin(float (&d)[N]) {
#pragma unroll
  for (float &value : d) asm volatile("" : "+f"(value)::"memory");
}

// Waits until at most PENDING groups are in flight, which leaves `d` ready.
template <int PENDING, int N> __device__ void finish(float (&d)[N]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
  pin(d);
}

__device__ unsigned round_pair(float low, float high) {
  half2 pair = __floats2half2_rn(low, high);
  return (unsigned &)pair;
}

__device__ float fast_exp2(float power) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
  return power;
}

// The running softmax of a lane's two rows, 8 apart. In its scores and sums, which are in the order of
// the accumulators, element e is of row e / 2 % 2 and of column e / 4 * 8 + e % 2 past the lane's first.
struct Softmax {
  float largest[2] = {-INFINITY, -INFINITY}, totals[2] = {}, fades[2];

  // Turns scores into weights. The first row sees keys up to `reach` past the lane's first one.
  __device__ void weigh(float (&scores)[KEYS / 2], bool diagonal, int reach, float scale) {
    if (diagonal) {
#pragma unroll
      for (int e = 0; e < KEYS / 2; e++)
        if (e / 4 * 8 + e % 2 - e / 2 % 2 * 8 > reach) scores[e] = -INFINITY;
    }
    float top[2] = {-INFINITY, -INFINITY};
#pragma unroll
    for (int e = 0; e < KEYS / 2; e++) top[e / 2 % 2] = fmaxf(top[e / 2 % 2], scores[e]);
    for (int r = 0; r < 2; r++) {
      for (int bit = 1; bit <= 2; bit++) top[r] = fmaxf(top[r], __shfl_xor_sync(~0u, top[r], bit));
      top[r] = fmaxf(largest[r], top[r] * scale);
      fades[r] = fast_exp2(largest[r] - top[r]);
      largest[r] = top[r], totals[r] *= fades[r];
    }
#pragma unroll
    for (int e = 0; e < KEYS / 2; e++)
      totals[e / 2 % 2] += scores[e] = fast_exp2(scores[e] * scale - top[e / 2 % 2]);
  }

  __device__ void fade(float (&sums)[DIM / 2]) {
#pragma unroll
    for (int e = 0; e < DIM / 2; e++) sums[e] *= fades[e / 2 % 2];
  }

  // Four lanes trade their pairs, so that each stores 16 bytes at a time.
  __device__ void store(half *out, const float (&sums)[DIM / 2], int row, int length) {
#pragma unroll
    for (int r = 0; r < 2; r++) {
      for (int bit = 1; bit <= 2; bit++) totals[r] += __shfl_xor_sync(~0u, totals[r], bit);
      const float share = __fdividef(1, totals[r]);
#pragma unroll
      for (int left = 0; left < DIM; left += 32) {
        unsigned pairs[4];
        for (int j = 0; j < 4; j++)
          pairs[j] = round_pair(sums[left / 2 + 4 * j + 2 * r] * share, sums[left / 2 + 4 * j + 2 * r + 1] * share);
#pragma unroll
        for (int round = 0; round < 4; round++) {
          const int bit = 1 + round / 2, low = round % 2 * (3 - bit), high = low + bit;
          unsigned got = __shfl_xor_sync(~0u, threadIdx.x & bit ? pairs[low] : pairs[high], bit);
          if (threadIdx.x & bit) pairs[low] = got;
          else pairs[high] = got;
        }
        if (row + 8 * r < length)
          (uint4 &)out[(row + 8 * r) * DIM + left + threadIdx.x % 4 * 8] = {pairs[0], pairs[1], pairs[2], pairs[3]};
      }
    }
  }
};

// `scale` includes log2(e), since the exponentials are powers of two.
__global__ void __launch_bounds__(128 * GROUPS + 32)
    attention(const __grid_constant__ CUtensorMap q_map, const __grid_constant__ CUtensorMap k_map,
              const __grid_constant__ CUtensorMap v_map, half *__restrict__ out, int length, float scale) {
  extern __shared__ char memory[];
  __shared__ unsigned long long barriers[2 * STAGES];
  const unsigned queries = (__cvta_generic_to_shared(memory) + 1023) & ~1023;
  const unsigned full = __cvta_generic_to_shared(barriers), empty = full + 8 * STAGES;
  auto stage = [&](unsigned tile) { return queries + Q_BYTES + tile % STAGES * 2 * TILE_BYTES; };
  if (threadIdx.x < 2 * STAGES)
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(full + 8 * threadIdx.x),
                 "r"(threadIdx.x < STAGES ? 1 : 4 * GROUPS));
  __syncthreads();

  const int group = threadIdx.x / 128, top = (gridDim.y - 1 - blockIdx.y) * 64 * GROUPS; // the longest first
  const int tiles = (min(top + 64 * min(group + 1, GROUPS), length) + KEYS - 1) / KEYS;
  if (group == GROUPS) {
    for (unsigned tile = 0; tile < tiles && threadIdx.x % 32 == 0; tile++) {
      const unsigned arrived = full + tile % STAGES * 8;
      if (tile >= STAGES) wait(empty + tile % STAGES * 8, (tile / STAGES - 1) % 2);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "r"(2 * TILE_BYTES + (tile ? 0 : Q_BYTES)));
      if (tile == 0) fetch(queries, q_map, top, arrived);
      fetch(stage(tile), k_map, tile * KEYS, arrived);
      fetch(stage(tile) + TILE_BYTES, v_map, tile * KEYS, arrived);
    }
    return;
  }

  const int row = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  Softmax softmax;
  float scores[KEYS / 2] = {}, sums[DIM / 2] = {};
  unsigned weights[KEYS / 4];
  auto start_scores = [&](unsigned tile) {
    wait(full + tile % STAGES * 8, tile / STAGES % 2);
    pin(scores);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    score<KEYS, 0>(scores, queries + 8192 * group, stage(tile));
    for (int d = 1; d < 4; d++) score<KEYS, 1>(scores, queries + 8192 * group + 32 * d, stage(tile) + 32 * d);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  };
  auto start_sums = [&](unsigned tile) {
    pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int s = 0; s < KEYS / 16; s++) gather(sums, weights + 4 * s, stage(tile) + TILE_BYTES + 2048 * s);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  };
  auto weigh = [&](int tile) { softmax.weigh(scores, tile == tiles - 1, row - tile * KEYS - threadIdx.x % 4 * 2, scale); };
  auto round_weights = [&] {
#pragma unroll
    for (int j = 0; j < KEYS / 4; j++) {
      weights[j] = round_pair(scores[2 * j], scores[2 * j + 1]);
      asm volatile("" : "+r"(weights[j])::"memory");
    }
  };

  start_scores(0);
  finish<0>(scores);
  weigh(0);
  round_weights();
  for (unsigned tile = 1; tile < tiles; tile++) {
    start_scores(tile);
    start_sums(tile - 1);
    finish<1>(scores);
    weigh(tile);
    finish<0>(sums);
    if (threadIdx.x % 32 == 0)
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty + (tile - 1) % STAGES * 8) : "memory");
    softmax.fade(sums);
    round_weights();
  }
  start_sums(tiles - 1);
  finish<0>(sums);
  softmax.store(out + blockIdx.x * length * DIM, sums, row, length);
}
