// @tensor_map map = x[n] box[4]
// @launch scale<<<16, 64>>>(map, x, y, n) cluster(16)
__global__ void scale(const __grid_constant__ CUtensorMap map, const float *x, float *y, int n) {
  int i = __clusterRelativeBlockRank() * 64 + threadIdx.x;
  if (i < n) y[i] = 2 * x[i];
}
