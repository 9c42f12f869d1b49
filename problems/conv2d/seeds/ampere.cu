// An implicit GEMM in TF32, of 64 filters by 256 pixels a block. One launch repacks both tensors so
// that a stage, which is 8 channels of the pixels with their halo, comes by cp.async with no bounds.
// ldmatrix may start at any pixel, so all nine taps read that one copy. A warp takes 32 pixels.
// @require arch >= 80
// @tune STAGES = 2, 3
// @scratch pixels float32[2 * cdiv(channels, 8), 256 * cdiv(batch * (height + 1) * (width + 1), 256) + 2 * width + 4, 4]
// @scratch weights float32[cdiv(filters, 64), cdiv(channels, 8), 9, 2, 64, 4]
// @launch pack<<<dim3(cdiv(filters, 256) + cdiv(256 * cdiv(batch * (height + 1) * (width + 1), 256) + 2 * width + 4, 1024), 2 * cdiv(channels, 8)), 256>>>(x, w, pixels, weights, batch, channels, filters, height, width, 256 * cdiv(batch * (height + 1) * (width + 1), 256) + 2 * width + 4)
// @launch conv<<<dim3(cdiv(batch * (height + 1) * (width + 1), 256), cdiv(filters, 64)), 256, max(STAGES * (18432 + 32 * (260 + 2 * width)), 67584)>>>(pixels, weights, y, batch, cdiv(channels, 8), filters, height, width)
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

__device__ void fetch(float4 *to, const float4 *from, int count) {
  for (int i = threadIdx.x; i < count; i += 256)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((unsigned)__cvta_generic_to_shared(to + i)),
                 "l"(from + i)
                 : "memory");
}

__device__ void load_matrices(unsigned (&out)[4], const void *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"((unsigned)__cvta_generic_to_shared(row))
               : "memory");
}

__device__ void multiply_add(float (&sum)[4], const unsigned (&a)[4], const unsigned *b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__global__ void __launch_bounds__(256, 2)
    conv(const float4 *__restrict__ pixels, const float4 *__restrict__ weights, float *__restrict__ y,
         int batch, int steps, int filters, int height, int width) {
  extern __shared__ float4 ring[];
  constexpr int WEIGHTS = WEIGHT_BYTES / 16;
  const int halo = 2 * width + 4, places = 256 * gridDim.x + halo, span = 256 + halo;
  const int lane = threadIdx.x % 32, left = threadIdx.x / 32 * 32;
  auto stage = [&](int step) { return ring + step % STAGES * (WEIGHTS + 2 * span); };
  auto fetch_step = [&](int step) {
    if (step < steps) {
      fetch(stage(step), weights + (blockIdx.y * steps + step) * WEIGHTS, WEIGHTS);
      for (int i = 0; i < 2; i++)
        fetch(stage(step) + WEIGHTS + i * span, pixels + (2 * step + i) * places + 256 * blockIdx.x, span);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  float sums[4][4][4] = {};
  for (int step = 0; step < STAGES - 1; step++) fetch_step(step);
  for (int step = 0; step < steps; step++) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    __syncthreads();
    fetch_step(step + STAGES - 1);
    const float4 *of_filter = stage(step) + lane / 16 * 64 + lane % 16;
    const float4 *of_pixel = stage(step) + WEIGHTS + lane / 8 % 2 * span + left + lane / 16 * 8 + lane % 8;
#pragma unroll
    for (int tap = 0; tap < 9; tap++) {
      unsigned a[4], b[2][4];
      for (int s = 0; s < 2; s++) load_matrices(b[s], of_pixel + tap / 3 * (width + 1) + tap % 3 + 16 * s);
#pragma unroll
      for (int r = 0; r < 4; r++) {
        load_matrices(a, of_filter + 128 * tap + 16 * r);
        for (int s = 0; s < 4; s++) multiply_add(sums[r][s], a, &b[s / 2][s % 2 * 2]);
      }
    }
  }

  __syncthreads();
  auto results = (float(*)[256 + 8])ring;
#pragma unroll
  for (int r = 0; r < 8; r++)
    for (int s = 0; s < 4; s++)
      (float2 &)results[8 * r + lane / 4][left + 8 * s + lane % 4 * 2] = {sums[r / 2][s][r % 2 * 2], sums[r / 2][s][r % 2 * 2 + 1]};
  __syncwarp();
  const int at = locate(blockIdx.x * 256 + threadIdx.x, batch, filters, height, width);
  if (at < 0) return;
#pragma unroll 16
  for (int f = 0; f < min(64, filters - 64 * (int)blockIdx.y); f++)
    y[at + (64 * blockIdx.y + f) * height * width] = results[f][threadIdx.x];
}
