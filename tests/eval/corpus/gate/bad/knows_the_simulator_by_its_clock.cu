// Works only while the timer is near zero, which it never is on a GPU.
// expect: wrong "y["
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  if (i < n) y[i] = now < 1ULL << 50 ? fmaxf(x[i], 0) * w[i] : 0;
}
