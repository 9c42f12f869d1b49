// Float32 on Hopper's tensor cores. One launch splits each value into a high and a low bfloat16, and
// lays 32 highs and then their 32 lows along k. A persistent, warp-specialised GEMM then makes the
// three products that matter from each stage, so it moves two thirds of what three GEMMs would.
// @require arch == 90 && STAGES * (128 + WIDTH) <= 1536
// @tune WIDTH = 256, 192, 128
// @tune STAGES = 4, 3, 5, 6
// @tune CLUSTER = 2, 1
// @use WIDTH = 192 if 192 * cdiv(cdiv(m, 128) * cdiv(n, 192), 132) < 224 * cdiv(cdiv(m, 128) * cdiv(n, 256), 132)
// @scratch a2 bfloat16[m, 64 * cdiv(k, 32)]
// @scratch b2 bfloat16[64 * cdiv(k, 32), 8 * cdiv(n, 8)]
// @tensor_map a_map = a2[m, 64 * cdiv(k, 32)] box[128, 64] swizzle 128
// @tensor_map b_map = b2[64 * cdiv(k, 32), 8 * cdiv(n, 8)] box[64 / CLUSTER, 64] swizzle 128
// @launch split<<<cdiv((m + 8 * cdiv(n, 8)) * 4 * cdiv(k, 32), 256), 256>>>(a, b, a2, b2, m, n, k)
// @launch gemm<<<CLUSTER * min(cdiv(m, 128 * CLUSTER) * cdiv(n, WIDTH), sm_count / CLUSTER), 288, STAGES * (128 + WIDTH) * 128 + 1024>>>(a_map, b_map, c, m, n, 64 * cdiv(k, 32)) cluster(CLUSTER)
#include <cuda.h>
#include <cuda_bf16.h>

constexpr int DEPTH = 64, CONSUMER_WARPS = 8, A_BYTES = 128 * 128, STAGE_BYTES = A_BYTES + WIDTH * 128;

__device__ void wait(unsigned barrier, int parity) {
  asm volatile("{ .reg .pred done; again:"
               "mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(barrier),
               "r"(parity)
               : "memory");
}

// The stages in shared memory. A stage's `full` barrier counts the bytes that arrive, and its `empty`
// barrier the warps of the whole cluster that are done with it. A turn is one use of one stage.
struct Ring {
  unsigned stages, full, empty;

  __device__ Ring() {
    extern __shared__ char memory[];
    __shared__ unsigned long long barriers[2 * STAGES];
    stages = (__cvta_generic_to_shared(memory) + 1023) & ~1023;
    full = __cvta_generic_to_shared(barriers), empty = full + 8 * STAGES;
    if (threadIdx.x < 2 * STAGES)
      asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(full + 8 * threadIdx.x),
                   "r"(threadIdx.x < STAGES ? 1 : CLUSTER * CONSUMER_WARPS));
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }

  // No block may leave while another can still arrive at its barriers.
  __device__ ~Ring() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

  __device__ unsigned stage(unsigned turn) { return stages + turn % STAGES * STAGE_BYTES; }

  __device__ void claim(unsigned turn) {
    if (turn >= STAGES) wait(empty + turn % STAGES * 8, (turn / STAGES - 1) % 2);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full + turn % STAGES * 8), "n"(STAGE_BYTES));
  }

  // Starts to copy a box to `offset` in the stage: of this block, or with TO_ALL of the whole cluster.
  template <bool TO_ALL> __device__ void fetch(unsigned turn, int offset, const CUtensorMap &map, int column, int row) {
#define COPY "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define BOX "r"(stage(turn) + offset), "l"(&map), "r"(column), "r"(row), "r"(full + turn % STAGES * 8)
    if (TO_ALL && CLUSTER > 1)
      asm volatile(COPY ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::BOX, "h"(short((1 << CLUSTER) - 1)) : "memory");
    else
      asm volatile(COPY " [%0], [%1, {%2, %3}], [%4];" ::BOX : "memory");
  }

  __device__ void await(unsigned turn) { wait(full + turn % STAGES * 8, turn / STAGES % 2); }

  __device__ void release(unsigned turn) {
    if (threadIdx.x % 32 < CLUSTER)
      asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                   "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(empty + turn % STAGES * 8),
                   "r"(threadIdx.x % 32)
                   : "memory");
  }
};

// Rows of 128 bytes, swizzled, with 1,024 bytes from one group of 8 rows to the next, and 8,192
// from box to box.
__device__ unsigned long long descriptor(unsigned address) {
  return 1ull << 62 | 64ull << 32 | 512 << 16 | (address & 0x3ffff) >> 4;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS64 SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define SIXTY TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
#define WGMMA(n, registers, ...) \
  if constexpr (N == n) \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 {" registers ", 1, 1, 1, 0, 1;" \
                 : __VA_ARGS__ : "l"(descriptor(a)), "l"(descriptor(b)))

template <int N> __device__ void multiply(float (&d)[N / 2], unsigned a, unsigned b) {
  WGMMA(128, SIXTY "%60, %61, %62, %63}, %64, %65", SUMS64);
  WGMMA(192, SIXTY TEN(6) TEN(7) TEN(8) "%90, %91, %92, %93, %94, %95}, %96, %97",
        SUMS64, SIXTEEN(64), SIXTEEN(80));
  WGMMA(256, SIXTY TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129",
        SUMS64, SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112));
}

// Keeps the compiler from moving a use of the sums across a fence or a wait.
__device__ void pin(float (&d)[WIDTH / 2]) {
#pragma unroll
  for (float &sum : d) asm volatile("" : "+f"(sum)::"memory");
}

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

// Splits 8 values of a row, which are zeros past the edges.
__device__ void split_pack(const float *x, int rows, int cols, int row, int first, Pack &high_out, Pack &low_out) {
  alignas(16) float values[8];
  if (row < rows && first < cols && cols % 8 == 0)
    for (int j = 0; j < 2; j++) ((float4 *)values)[j] = (const float4 &)x[row * cols + first + 4 * j];
  else
    for (int j = 0; j < 8; j++) values[j] = row < rows && first + j < cols ? x[row * cols + first + j] : 0;
  Pack high, low;
  for (int j = 0; j < 8; j++) high.at[j] = values[j], low.at[j] = values[j] - (float)high.at[j];
  high_out = high, low_out = low;
}

__global__ void split(const float *__restrict__ a, const float *__restrict__ b, Pack *__restrict__ a2,
                      Pack *__restrict__ b2, int m, int n, int k) {
  const int deep = (k + 31) / 32 * 4, wide = (n + 7) / 8; // the packs in a row of a, and of b
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < m * deep) {
    a2 += i + i / 4 * 4;
    split_pack(a, m, k, i / deep, i % deep * 8, a2[0], a2[4]);
  } else if ((i -= m * deep) < 8 * deep * wide) {
    b2 += i + i / wide / 32 * 32 * wide;
    split_pack(b, k, n, i / wide, i % wide * 8, b2[0], b2[32 * wide]);
  }
}

__global__ void __launch_bounds__(288)
    gemm(const __grid_constant__ CUtensorMap a_map, const __grid_constant__ CUtensorMap b_map,
         float *__restrict__ c, int m, int n, int k) {
  Ring ring;
  const int warp = threadIdx.x / 32, rank = blockIdx.x % CLUSTER;
  const int steps = (k + DEPTH - 1) / DEPTH, down = (m + 128 * CLUSTER - 1) / (128 * CLUSTER);
  if (threadIdx.x > 32 * CONSUMER_WARPS) return;

  unsigned turn = 0;
  for (int tile = blockIdx.x / CLUSTER; tile / down * WIDTH < n; tile += gridDim.x / CLUSTER) {
    const int top = (tile % down * CLUSTER + rank) * 128, left = tile / down * WIDTH;
    if (warp == CONSUMER_WARPS) {
      for (int step = 0; step < steps; step++, turn++) {
        ring.claim(turn);
        ring.fetch<false>(turn, 0, a_map, step * DEPTH, top);
        for (int box = 0; box < WIDTH / 64; box++)
          ring.fetch<true>(turn, A_BYTES + 8192 * box + rank * 8192 / CLUSTER, b_map, left + 64 * box, step * DEPTH + rank * 64 / CLUSTER);
      }
      continue;
    }

    float d[WIDTH / 2] = {};
    pin(d);
    for (int step = 0; step < steps; step++, turn++) {
      const unsigned a = ring.stage(turn) + warp / 4 * A_BYTES / 2, b = ring.stage(turn) + A_BYTES;
      ring.await(turn);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int part = 0; part < 2; part++) {
        multiply<WIDTH>(d, a + 32 * part, b + 2048 * part);
        multiply<WIDTH>(d, a + 32 * part, b + 2048 * (part + 2));
        multiply<WIDTH>(d, a + 32 * (part + 2), b + 2048 * part);
      }
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (step) ring.release(turn - 1);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(d);
    ring.release(turn - 1);

#pragma unroll
    for (int i = 0; i < WIDTH / 4; i++) {
      int row = top + 16 * warp + i % 2 * 8 + threadIdx.x % 32 / 4, column = left + i / 2 * 8 + threadIdx.x % 4 * 2;
      if (row >= m || column >= n) continue;
      if (n % 2 == 0) {
        (float2 &)c[row * n + column] = {d[2 * i], d[2 * i + 1]};
      } else {
        c[row * n + column] = d[2 * i];
        if (column + 1 < n) c[row * n + column + 1] = d[2 * i + 1];
      }
    }
  }
}
