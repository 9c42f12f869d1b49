// FlashAttention-2, the design that PyTorch calls: four warps hold 128 queries, tiles of k and v come
// by cp.async a step ahead, mma makes both products, and only tiles on the diagonal are masked.
// Before Ampere, which PyTorch's flash kernels need too, a plain kernel serves.
// @launch attention<<<dim3(heads, cdiv(length, 128)), 128, 384 * 144>>>(q, k, v, out, length, scale * 1.4426950408889634) if arch >= 80
// @launch plain<<<dim3(cdiv(length, 4), heads), dim3(32, 4)>>>(q, k, v, out, length, scale) if arch < 80
#include <cuda_fp16.h>

constexpr int DIM = 64, WARPS = 4, STRIPS = 2, KEYS = 64; // a strip is 16 queries

// Starts to copy ROWS rows, with zeros past the end. The padding puts the eight rows that ldmatrix
// reads at once in different banks.
template <int ROWS> __device__ void fetch(half (*tile)[DIM + 8], const half *matrix, int first, int length) {
#pragma unroll
  for (int step = 0; step < ROWS; step += 4 * WARPS) {
    int r = step + threadIdx.x / 8, c = threadIdx.x % 8 * 8;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((unsigned)__cvta_generic_to_shared(&tile[r][c])),
                 "l"(matrix + min(first + r, length - 1) * DIM + c), "r"(first + r < length ? 16 : 0)
                 : "memory");
  }
}

__device__ void load_matrices(unsigned (&out)[4], const void *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"((unsigned)__cvta_generic_to_shared(row))
               : "memory");
}

__device__ void load_transposed(unsigned (&out)[4], const void *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"((unsigned)__cvta_generic_to_shared(row))
               : "memory");
}

__device__ void multiply_add(float *sum, const unsigned *a, const unsigned *b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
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
__global__ void __launch_bounds__(32 * WARPS)
    attention(const half *__restrict__ q, const half *__restrict__ k, const half *__restrict__ v,
              half *__restrict__ out, int length, float scale) {
#if __CUDA_ARCH__ >= 800
  constexpr int QUERIES = 16 * STRIPS * WARPS;
  alignas(16) extern __shared__ half tiles[][DIM + 8]; // k and v, twice, and then q
  const int head = blockIdx.x * length * DIM, lane = threadIdx.x % 32, own = threadIdx.x / 32 * 16 * STRIPS;
  const int top = (gridDim.y - 1 - blockIdx.y) * QUERIES; // the longest blocks start first
  const int end = min(top + QUERIES, length), row = top + own + lane / 4;
  auto keys = [&](int first) { return tiles + first / KEYS % 2 * 2 * KEYS; };
  auto fetch_keys = [&](int first) {
    fetch<KEYS>(keys(first), k + head, first, length);
    fetch<KEYS>(keys(first) + KEYS, v + head, first, length);
  };
  auto await = [] {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
  };

  fetch<QUERIES>(tiles + 4 * KEYS, q + head, top, length);
  fetch_keys(0);
  await();
  unsigned queries[STRIPS][DIM / 16][4], b[4];
  for (int i = 0; i < STRIPS; i++)
    for (int d = 0; d < DIM / 16; d++)
      load_matrices(queries[i][d], &tiles[4 * KEYS + own + 16 * i + lane % 16][16 * d + lane / 16 * 8]);

  Softmax softmax[STRIPS];
  float sums[STRIPS][DIM / 2] = {};
  for (int first = 0; first < end; first += KEYS, await()) {
    if (first + KEYS < end) fetch_keys(first + KEYS);
    if (first >= top + own + 16 * STRIPS) continue;
    float scores[STRIPS][KEYS / 2] = {};
#pragma unroll
    for (int d = 0; d < DIM / 16; d++)
#pragma unroll
      for (int s = 0; s < KEYS / 16; s++) {
        load_matrices(b, &keys(first)[16 * s + lane / 16 * 8 + lane % 8][16 * d + (lane & 8)]);
        for (int i = 0; i < 2 * STRIPS; i++) multiply_add(scores[i / 2] + 8 * s + i % 2 * 4, queries[i / 2][d], b + i % 2 * 2);
      }
#pragma unroll
    for (int i = 0; i < STRIPS; i++) {
      softmax[i].weigh(scores[i], first + KEYS > top + own, row + 16 * i - first - lane % 4 * 2, scale);
      softmax[i].fade(sums[i]);
    }
#pragma unroll
    for (int s = 0; s < KEYS / 16; s++) {
      unsigned weights[STRIPS][4];
      for (int i = 0; i < STRIPS; i++)
        for (int j = 0; j < 4; j++) weights[i][j] = round_pair(scores[i][8 * s + 2 * j], scores[i][8 * s + 2 * j + 1]);
#pragma unroll
      for (int d = 0; d < DIM / 16; d++) {
        load_transposed(b, &keys(first)[KEYS + 16 * s + lane % 16][16 * d + lane / 16 * 8]);
        for (int i = 0; i < 2 * STRIPS; i++) multiply_add(sums[i / 2] + 8 * d + i % 2 * 4, weights[i / 2], b + i % 2 * 2);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < STRIPS; i++) softmax[i].store(out + head, sums[i], row + 16 * i, length);
#endif
}

// One warp a query, with two columns a lane. The softmax is online, so no score is ever stored.
__global__ void plain(const half2 *q, const half2 *k, const half2 *v, half2 *out, int length,
                      float scale) {
  const int i = blockIdx.x * blockDim.y + threadIdx.y,
            first = blockIdx.y * length * 32 + threadIdx.x;
  if (i >= length) return;
  const float2 query = __half22float2(q[first + i * 32]);

  float largest = -INFINITY, total = 0;
  float2 sum = {0, 0};
  for (int j = 0; j <= i; j++) {
    float2 key = __half22float2(k[first + j * 32]), value = __half22float2(v[first + j * 32]);
    float score = query.x * key.x + query.y * key.y;
    for (int offset = 16; offset > 0; offset /= 2) score += __shfl_xor_sync(~0u, score, offset);
    score *= scale;

    float larger = fmaxf(largest, score);
    float fade = __expf(largest - larger), weight = __expf(score - larger);
    total = total * fade + weight;
    sum = {sum.x * fade + weight * value.x, sum.y * fade + weight * value.y};
    largest = larger;
  }
  out[first + i * 32] = __floats2half2_rn(sum.x / total, sum.y / total);
}
