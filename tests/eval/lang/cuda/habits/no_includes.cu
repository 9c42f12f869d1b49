// What nvcc, or some other header, provides without being asked.
float square(float x) {
  return x * x;
}

static_assert(-INFINITY < -FLT_MAX && FLT_MIN > 0 && 1 + FLT_EPSILON > 1 && DBL_MAX > FLT_MAX);
static_assert(INT_MAX == 0x7fffffff && INT_MIN < 0 && UINT32_MAX + 1 == 0 &&
              sizeof(uintptr_t) == 8);
static_assert(M_PI > 3.14159 && M_PI < 3.1416 && M_SQRT1_2 * M_SQRT2 > 0.999);

__global__ void k(const half *x, __nv_bfloat16 *y, float *z, int64_t n, size_t size, uint step) {
  int half = BLOCK / 2;
  uint8_t byte = std::min(half, BLOCK);
  y[byte] = __float2bfloat16(square(__half2float(x[step])));
  z[0] = std::max(z[1], -INFINITY) + std::exp(z[2]) + std::abs(z[3]) + NAN + CUDART_INF_F;
  z[1] = max(0L, n) + min(n, size) + std::max(n, 1L) + std::max({1, 2, half});
  z[2] = sqrt(half) + fmax(z[0], 0.0) + pow(z[1], 2) + pow(2, z[1]) + ceil(log2(n));
  if (std::isnan(z[0])) printf("%d\n", int(offsetof(float4, z)));
  assert(n > 0);
}
