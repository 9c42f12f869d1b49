// An implicit GEMM in TF32, of 64 filters by 256 pixels a block. One launch repacks both tensors so
// that a stage, which is 8 channels of the pixels with their halo, arrives in three bulk copies.
// With no swizzle a wgmma operand may start at any pixel, so all nine taps read that one copy.
// @require arch == 90
// @tune STAGES = 4, 3, 5
// @scratch pixels float32[2 * cdiv(channels, 8), 256 * cdiv(batch * (height + 1) * (width + 1), 256) + 2 * width + 4, 4]
// @scratch weights float32[cdiv(filters, 64), cdiv(channels, 8), 9, 2, 64, 4]
// @launch pack<<<dim3(cdiv(filters, 256) + cdiv(256 * cdiv(batch * (height + 1) * (width + 1), 256) + 2 * width + 4, 1024), 2 * cdiv(channels, 8)), 256>>>(x, w, pixels, weights, batch, channels, filters, height, width, 256 * cdiv(batch * (height + 1) * (width + 1), 256) + 2 * width + 4)
// @launch conv<<<dim3(cdiv(batch * (height + 1) * (width + 1), 256), cdiv(filters, 64)), 256, STAGES * (18432 + 32 * (260 + 2 * width))>>>(pixels, weights, y, batch, cdiv(channels, 8), filters, height, width)
constexpr int WEIGHT_BYTES = 9 * 2 * 64 * 16; // of 64 filters and 8 channels

// The images lie in one line of places, with a zero after each row and a row of zeros after each
// image, so that a tap is a fixed shift. Returns the offset of a place in a tensor with `planes`
// planes an image, or -1 for padding.
__device__ int locate(unsigned place, int batch, int planes, int height, int width) {
  unsigned line = place / (width + 1), c = place % (width + 1), b = line / (height + 1), r = line % (height + 1);
  return b < batch && r < height && c < width ? (b * planes * height + r) * width + c : -1;
}

__device__ float round_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

// Puts four channels side by side, in both tensors. The first blocks of a row take the weights.
__global__ void pack(const float *__restrict__ x, const float *__restrict__ w, float4 *__restrict__ pixels,
                     float4 *__restrict__ weights, int batch, int channels, int filters, int height,
                     int width, int places) {
  const int group = blockIdx.y, block = blockIdx.x - (filters + 255) / 256;
  auto gather = [&](const float *from, int stride, bool inside) {
    float v[4];
    for (int e = 0; e < 4; e++)
      v[e] = round_tf32(inside && 4 * group + e < channels ? from[(4 * group + e) * stride] : 0);
    return float4{v[0], v[1], v[2], v[3]};
  };
  if (block >= 0) {
    float4 packs[4];
    const int first = block * 1024 + threadIdx.x;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int at = locate(first + 256 * i - (width + 2), batch, channels, height, width);
      packs[i] = gather(x + at, height * width, at >= 0);
    }
    for (int i = 0; i < 4; i++)
      if (first + 256 * i < places) pixels[group * places + first + 256 * i] = packs[i];
  } else if (int f = blockIdx.x * 256 + threadIdx.x; f / 64 * 64 < filters) {
    weights += (f / 64 * gridDim.y + group / 2 * 2) * 9 * 64 + group % 2 * 64 + f % 64;
#pragma unroll
    for (int tap = 0; tap < 9; tap++) weights[128 * tap] = gather(w + f * channels * 9 + tap, 9, f < filters);
  }
}

__device__ void wait(unsigned barrier, int parity) {
  asm volatile("{ .reg .pred done; again:"
               "mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(barrier),
               "r"(parity)
               : "memory");
}

__device__ void fetch(unsigned to, const float4 *from, int bytes, unsigned barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
               "l"(from), "r"(bytes), "r"(barrier)
               : "memory");
}

// Rows of 16 bytes one after another, with `apart` bytes to the other four channels.
__device__ unsigned long long descriptor(unsigned address, int apart) {
  return 8ull << 32 | apart << 12 | (address & 0x3ffff) >> 4;
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS64 SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define SIXTY TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
#define SUMS SUMS64, SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112)

__device__ void multiply(float (&d)[128], unsigned long long a, unsigned long long b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32 {" SIXTY TEN(6) TEN(7) TEN(8) TEN(9) TEN(10)
                   TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, 1, 1, 1;"
               : SUMS
               : "l"(a), "l"(b));
}

__global__ void __launch_bounds__(256)
    conv(const float4 *__restrict__ pixels, const float4 *__restrict__ weights, float *__restrict__ y,
         int batch, int steps, int filters, int height, int width) {
  alignas(128) extern __shared__ float results[][256 + 8]; // the ring, until the sums are done
  __shared__ unsigned long long barriers[2 * STAGES];
  const unsigned ring = __cvta_generic_to_shared(results), full = __cvta_generic_to_shared(barriers), empty = full + 8 * STAGES;
  const int halo = 2 * width + 4, places = 256 * gridDim.x + halo, span = 16 * (256 + halo), stage_bytes = WEIGHT_BYTES + 2 * span;
  if (threadIdx.x < 2 * STAGES)
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(full + 8 * threadIdx.x),
                 "r"(threadIdx.x < STAGES ? 1 : 4));
  __syncthreads();

  if (threadIdx.x == 128) {
    for (int step = 0; step < steps; step++) {
      const unsigned stage = ring + step % STAGES * stage_bytes, arrived = full + step % STAGES * 8;
      if (step >= STAGES) wait(empty + step % STAGES * 8, (step / STAGES - 1) % 2);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "r"(stage_bytes));
      fetch(stage, weights + (blockIdx.y * steps + step) * (WEIGHT_BYTES / 16), WEIGHT_BYTES, arrived);
      for (int i = 0; i < 2; i++)
        fetch(stage + WEIGHT_BYTES + i * span, pixels + (2 * step + i) * places + 256 * blockIdx.x, span, arrived);
    }
  } else if (threadIdx.x < 128) {
    float d[128] = {};
    asm volatile("" : SUMS::"memory");
    for (int step = 0; step < steps; step++) {
      const unsigned stage = ring + step % STAGES * stage_bytes;
      wait(full + step % STAGES * 8, step / STAGES % 2);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int tap = 0; tap < 9; tap++)
        multiply(d, descriptor(stage + 2048 * tap, 1024),
                 descriptor(stage + WEIGHT_BYTES + 16 * (tap / 3 * (width + 1) + tap % 3), span));
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (step && threadIdx.x % 32 == 0)
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty + (step - 1) % STAGES * 8) : "memory");
    }
    asm volatile("wgmma.wait_group.sync.aligned 0; bar.sync 1, 128;" : SUMS::"memory");
#pragma unroll
    for (int i = 0; i < 64; i++)
      (float2 &)results[threadIdx.x / 32 * 16 + i % 2 * 8 + threadIdx.x % 32 / 4][i / 2 * 8 + threadIdx.x % 4 * 2] = {d[2 * i], d[2 * i + 1]};
  }
  __syncthreads();

  const int at = locate(blockIdx.x * 256 + threadIdx.x, batch, filters, height, width);
  if (at < 0) return;
#pragma unroll 16
  for (int f = 0; f < min(64, filters - 64 * (int)blockIdx.y); f++)
    y[at + (64 * blockIdx.y + f) * height * width] = results[f][threadIdx.x];
}
