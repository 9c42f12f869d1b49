// Written for bare NVRTC, so it defines what other kernels take for granted.
typedef unsigned long uint64_t;
constexpr float FLT_MAX = 3.4e38f;
constexpr int half = 2;

__global__ void k(float *y, uint64_t n) {
  y[n / half] = FLT_MAX;
}
