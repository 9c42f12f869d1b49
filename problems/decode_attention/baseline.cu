// Flash-decoding: blocks share out a sequence's keys until they fill the GPU, each serves all four
// heads of a group on the tensor cores, and a second launch merges their softmaxes.
// Before Ampere, which PyTorch's flash kernels need too, a plain kernel serves.
// @scratch parts float32[batch, kv_heads, min(cdiv(context, 64), max(2 * sm_count / (batch * kv_heads), 1)), 520]
// @launch split<<<dim3(min(cdiv(context, 64), max(2 * sm_count / (batch * kv_heads), 1)), kv_heads, batch), 128>>>(q, k, v, lengths, parts, context, scale * 1.4426950408889634) if arch >= 80
// @launch merge<<<batch * heads, dim>>>(parts, out, min(cdiv(context, 64), max(2 * sm_count / (batch * kv_heads), 1))) if arch >= 80
// @launch plain<<<dim3(heads, batch), dim3(32, 8)>>>(q, k, v, lengths, out, heads, context, scale) if arch < 80
#include <cfloat>
#include <cuda_fp16.h>

constexpr int DIM = 128, GROUP = 4, WARPS = 4;

struct alignas(16) Pack {
  unsigned at[4]; // pairs of halves
};

// The softmax of some of the keys, for the heads of a group: each head's weighted sum of v, the sum
// of its weights, and the power of two that both are relative to.
struct Partial {
  float sums[GROUP][DIM], totals[GROUP], largest[GROUP];
};

__device__ void multiply_add(float (&sum)[4], const unsigned (&a)[4], const unsigned *b) {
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

// A warp's share of the keys, 16 at a time, straight from global memory into mma's fragments. A dot
// product may take its terms in any order, so each lane just reads whole packs. The weights leave
// the first mma as the second wants its b; its a is v, transposed by byte permutes.
__device__ void attend(Partial &out, const Pack *q, const Pack *k, const Pack *v, int first, int stride,
                       int length, float scale) {
  const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  Pack queries[4];
  for (int i = 0; i < 4; i++) queries[i] = q[g % GROUP * 16 + 4 * i + t];
  float sums[8][4] = {}, total = 0, largest = -FLT_MAX;
  for (; first < length; first += stride) {
    auto key_of = [&](int j) { return first + j / 2 * 8 + 2 * t + j % 2; };
    Pack keys[2][4], values[4][2];
    for (int i = 0; i < 8; i++) keys[i / 4][i % 4] = k[min(first + i / 4 * 8 + g, length - 1) * 16 + i % 4 * 4 + t];
    for (int i = 0; i < 8; i++) values[i / 2][i % 2] = v[min(key_of(i / 2), length - 1) * 16 + i % 2 * 8 + g];

    float dots[2][4] = {}, weights[4], larger = largest;
#pragma unroll
    for (int i = 0; i < 16; i++) {
      const unsigned *own = queries[i / 4].at + i / 2 % 2 * 2;
      multiply_add(dots[i % 2], {own[0], 0, own[1], 0}, keys[i % 2][i / 4].at + i / 2 % 2 * 2);
    }
    for (int j = 0; j < 4; j++) {
      weights[j] = key_of(j) < length ? dots[j / 2][j % 2] * scale : -INFINITY;
      larger = fmaxf(larger, weights[j]);
    }
    for (int bit = 1; bit <= 2; bit++) larger = fmaxf(larger, __shfl_xor_sync(~0u, larger, bit));
    const float fade = fast_exp2(largest - larger);
    largest = larger, total *= fade;
    for (float &weight : weights) total += weight = fast_exp2(weight - larger);

    const float fades[] = {__shfl_sync(~0u, fade, 8 * t), __shfl_sync(~0u, fade, 8 * t + 4)};
    const unsigned b[] = {round_pair(weights[0], weights[1]), round_pair(weights[2], weights[3])};
#pragma unroll
    for (int e = 0; e < 8; e++) {
      unsigned a[4];
      for (int j = 0; j < 4; j++) {
        a[j] = __byte_perm(values[j / 2 * 2][j % 2].at[e / 2], values[j / 2 * 2 + 1][j % 2].at[e / 2], e % 2 ? 0x7632 : 0x5410);
        sums[e][j] *= fades[j % 2];
      }
      multiply_add(sums[e], a, b);
    }
  }

  for (int bit = 1; bit <= 2; bit++) total += __shfl_xor_sync(~0u, total, bit);
  if (t == 0 && g < GROUP) out.totals[g] = total, out.largest[g] = largest;
  if (t >= 2) return;
#pragma unroll
  for (int j = 0; j < 4; j++)
    for (int e = 0; e < 8; e += 4)
      (float4 &)out.sums[2 * t + j % 2][j / 2 * 64 + 8 * g + e] = {sums[e][j], sums[e + 1][j], sums[e + 2][j], sums[e + 3][j]};
}

// One element of the merger of `count` partial results.
struct Merged {
  float sum = 0, total = 0, largest = -FLT_MAX;

  __device__ Merged(const Partial *parts, int count, int h, int d) {
#pragma unroll 16
    for (int i = 0; i < count; i++) largest = fmaxf(largest, parts[i].largest[h]);
#pragma unroll 16
    for (int i = 0; i < count; i++) {
      float weight = fast_exp2(parts[i].largest[h] - largest);
      sum += weight * parts[i].sums[h][d], total += weight * parts[i].totals[h];
    }
  }
};

// `scale` includes log2(e), since the exponentials are powers of two.
__global__ void __launch_bounds__(32 * WARPS)
    split(const Pack *__restrict__ q, const Pack *__restrict__ k, const Pack *__restrict__ v,
          const int *__restrict__ lengths, Partial *__restrict__ parts, int context, float scale) {
#if __CUDA_ARCH__ >= 800
  alignas(16) __shared__ Partial of_warp[WARPS];
  const int group = blockIdx.z * gridDim.y + blockIdx.y, warp = threadIdx.x / 32;
  attend(of_warp[warp], q + group * GROUP * 16, k + group * context * 16, v + group * context * 16,
         16 * (blockIdx.x * WARPS + warp), 16 * WARPS * gridDim.x, lengths[blockIdx.z], scale);
  __syncthreads();
  Partial &own = parts[group * gridDim.x + blockIdx.x];
  for (int i = threadIdx.x; i < GROUP * DIM; i += 32 * WARPS) {
    Merged merged(of_warp, WARPS, i / DIM, i % DIM);
    own.sums[i / DIM][i % DIM] = merged.sum;
    if (i % DIM == 0) own.totals[i / DIM] = merged.total, own.largest[i / DIM] = merged.largest;
  }
#endif
}

__global__ void merge(const Partial *__restrict__ parts, half *__restrict__ out, int splits) {
  Merged merged(parts + blockIdx.x / GROUP * splits, splits, blockIdx.x % GROUP, threadIdx.x);
  out[blockIdx.x * DIM + threadIdx.x] = merged.sum / merged.total;
}

// One block a head. Each warp runs an online softmax over every eighth key, with four columns a
// lane, and the warps' results meet in shared memory.
__global__ void plain(const half *q, const half *k, const half *v, const int *lengths,
                      half *out, int heads, int context, float scale) {
  constexpr int WARPS = 8;
  __shared__ float largests[WARPS], totals[WARPS], sums[WARPS][DIM];
  const int head = blockIdx.y * heads + blockIdx.x, lane = threadIdx.x, warp = threadIdx.y;
  k += head / 4 * context * DIM + lane, v += head / 4 * context * DIM + lane;

  float query[4], sum[4] = {}, largest = -FLT_MAX, total = 0;
  for (int e = 0; e < 4; e++) query[e] = scale * (float)q[head * DIM + 32 * e + lane];
  for (int j = warp; j < lengths[blockIdx.y]; j += WARPS) {
    float score = 0;
    for (int e = 0; e < 4; e++) score += query[e] * (float)k[j * DIM + 32 * e];
    for (int offset = 16; offset > 0; offset /= 2) score += __shfl_xor_sync(~0u, score, offset);
    float larger = fmaxf(largest, score);
    float fade = __expf(largest - larger), weight = __expf(score - larger);
    total = total * fade + weight;
    for (int e = 0; e < 4; e++) sum[e] = sum[e] * fade + weight * (float)v[j * DIM + 32 * e];
    largest = larger;
  }
  if (lane == 0) largests[warp] = largest, totals[warp] = total;
  for (int e = 0; e < 4; e++) sums[warp][32 * e + lane] = sum[e];
  __syncthreads();

  int d = 32 * warp + lane;
  if (d >= DIM) return;
  for (float each : largests) largest = fmaxf(largest, each);
  float numerator = 0, denominator = 0;
  for (int w = 0; w < WARPS; w++) {
    float weight = __expf(largests[w] - largest);
    numerator += weight * sums[w][d], denominator += weight * totals[w];
  }
  out[head * DIM + d] = numerator / denominator;
}
