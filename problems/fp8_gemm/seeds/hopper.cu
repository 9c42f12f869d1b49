// A persistent, warp-specialised GEMM for Hopper, in tiles of 128 x WIDTH. One thread has the copy
// engine fill a ring of stages, while two warpgroups multiply straight from shared memory with one
// wgmma group always in flight. The blocks of a cluster lie one above the other, and each multicasts
// its part of b. The ring refills during the epilogue, whose stores are asynchronous too. A wider
// tile serves where the last wave would be mostly idle. The epilogue applies the scale and the bias.
// The sums stay in the tensor cores throughout, as in the fast accumulation of cuBLAS.
// @require arch == 90 && STAGES * (128 + WIDTH) <= 1536
// @tune WIDTH = 128, 160, 192, 256
// @tune STAGES = 6, 5, 4, 3
// @tune CLUSTER = 2, 1
// @use WIDTH = 160, STAGES = 5 if 160 * cdiv(cdiv(m, 128) * cdiv(n, 160), 132) <= 128 * cdiv(cdiv(m, 128) * cdiv(n, 128), 132)
// @tensor_map a_map = a[m, k] box[128, 128] swizzle 128
// @tensor_map b_map = b[n, k] box[WIDTH / CLUSTER, 128] swizzle 128
// @tensor_map c_map = c[m, n] box[16, 32] swizzle 64
// @launch gemm<<<CLUSTER * min(cdiv(m, 128 * CLUSTER) * cdiv(n, WIDTH), sm_count / CLUSTER), 288, STAGES * (128 + WIDTH) * 128 + 33792>>>(a_map, b_map, c_map, bias, scale, m, n, k) cluster(CLUSTER)
#include <cuda.h>
#include <cuda_bf16.h>

constexpr int DEPTH = 128, CONSUMER_WARPS = 8, A_BYTES = 128 * 128, STAGE_BYTES = A_BYTES + WIDTH * 128;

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

// Rows of 128 bytes, swizzled, with 1,024 bytes from one group of 8 rows to the next.
__device__ unsigned long long descriptor(unsigned address) {
  return 1ull << 62 | 64ull << 32 | 1 << 16 | (address & 0x3ffff) >> 4;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS64 SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define SIXTY TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
#define WGMMA(n, registers, ...) \
  if constexpr (N == n) \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k32.f32.e4m3.e4m3 {" registers ", 1, 1, 1;" \
                 : __VA_ARGS__ : "l"(descriptor(a)), "l"(descriptor(b)))

template <int N> __device__ void multiply(float (&d)[N / 2], unsigned a, unsigned b) {
  WGMMA(128, SIXTY "%60, %61, %62, %63}, %64, %65", SUMS64);
  WGMMA(160, SIXTY TEN(6) "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79}, %80, %81",
        SUMS64, SIXTEEN(64));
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

// A warp's 16 x 32 results go by stmatrix to one of its four swizzled slots, and from there by the
// copy engine, which drops what lies past the edges. `pairs` are in the order of the accumulators.
__device__ void store(const CUtensorMap &map, int column, int row, unsigned slot, const unsigned (&pairs)[8]) {
  const int lane = threadIdx.x % 32;
  if (lane == 0) asm volatile("cp.async.bulk.wait_group.read 3;" ::: "memory");
  __syncwarp();
  for (int i = 0; i < 2; i++)
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     slot + lane % 16 * 64 + ((2 * i + lane / 16) ^ lane / 2 % 4) * 16),
                 "r"(pairs[4 * i]), "r"(pairs[4 * i + 1]), "r"(pairs[4 * i + 2]), "r"(pairs[4 * i + 3])
                 : "memory");
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncwarp();
  if (lane == 0)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 "cp.async.bulk.commit_group;" ::"l"(&map), "r"(column), "r"(row), "r"(slot)
                 : "memory");
}

__global__ void __launch_bounds__(288)
    gemm(const __grid_constant__ CUtensorMap a_map, const __grid_constant__ CUtensorMap b_map,
         const __grid_constant__ CUtensorMap c_map, const __nv_bfloat162 *__restrict__ bias,
         float scale, int m, int n, int k) {
  Ring ring;
  const int warp = threadIdx.x / 32, rank = blockIdx.x % CLUSTER;
  const int steps = (k + DEPTH - 1) / DEPTH, down = (m + 128 * CLUSTER - 1) / (128 * CLUSTER);
  if (threadIdx.x > 32 * CONSUMER_WARPS) return;

  unsigned turn = 0, stores = 0;
  for (int tile = blockIdx.x / CLUSTER; tile / down * WIDTH < n; tile += gridDim.x / CLUSTER) {
    const int top = (tile % down * CLUSTER + rank) * 128, left = tile / down * WIDTH;
    if (warp == CONSUMER_WARPS) {
      for (int step = 0; step < steps; step++, turn++) {
        ring.claim(turn);
        ring.fetch<false>(turn, 0, a_map, step * DEPTH, top);
        ring.fetch<true>(turn, A_BYTES + rank * WIDTH / CLUSTER * 128, b_map, step * DEPTH, left + rank * WIDTH / CLUSTER);
      }
      continue;
    }

    __nv_bfloat162 shifts[WIDTH / 8]; // read now, so that the epilogue does not wait for them
#pragma unroll
    for (int i = 0; i < WIDTH / 8; i++) shifts[i] = bias[min(left / 2 + 4 * i + threadIdx.x % 4, n / 2 - 1)];
    float d[WIDTH / 2] = {};
    pin(d);
    for (int step = 0; step < steps; step++, turn++) {
      const unsigned a = ring.stage(turn) + warp / 4 * A_BYTES / 2, b = ring.stage(turn) + A_BYTES;
      ring.await(turn);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int part = 0; part < 4; part++) multiply<WIDTH>(d, a + 32 * part, b + 32 * part);
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (step) ring.release(turn - 1);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(d);
    ring.release(turn - 1);

#pragma unroll
    for (int i = 0; i < WIDTH / 32; i++) {
      unsigned pairs[8];
#pragma unroll
      for (int j = 0; j < 8; j++) {
        float2 shift = __bfloat1622float2(shifts[4 * i + j / 2]);
        __nv_bfloat162 pair = __floats2bfloat162_rn(scale * d[16 * i + 2 * j] + shift.x, scale * d[16 * i + 2 * j + 1] + shift.y);
        pairs[j] = (unsigned &)pair;
      }
      store(c_map, left + 32 * i, top + 16 * warp, ring.stages + STAGES * STAGE_BYTES + (4 * warp + stores++ % 4) * 1024, pairs);
    }
  }
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
