// @require arch >= 80
// @launch scale<<<cdiv(n, 256), 256>>>(x, y, n, arch)
__global__ void scale(const float *x, float *y, int n, int arch) {
  int i = blockIdx.x * 256 + threadIdx.x;
#if __CUDA_ARCH__ >= 900
  i += __clusterRelativeBlockRank();
#endif
  if (i < n) y[i] = (2 + arch - __CUDA_ARCH__ / 10) * x[i];
}
