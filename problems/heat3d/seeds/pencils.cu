// A thread holds a pencil of DEPTH points along z in registers, all in flight at once, so that the
// planes above and below pass through the L2 once for each pencil, not once for each point.
// @tune DEPTH = 4, 8, 2
// @tune ROWS = 8, 4, 16
// @launch heat<<<dim3(cdiv(cols, 32), cdiv(rows, ROWS), cdiv(depth, DEPTH)), dim3(32, ROWS)>>>(u, next, depth, rows, cols, alpha)
__global__ void heat(const double *__restrict__ u, double *__restrict__ next, int depth, int rows,
                     int cols, double alpha) {
  const int c = blockIdx.x * 32 + threadIdx.x, r = blockIdx.y * ROWS + threadIdx.y;
  if (r >= rows || c >= cols) return;
  const int first = blockIdx.z * DEPTH, plane = rows * cols, start = first * plane + r * cols + c;
  double pencil[DEPTH + 2];
#pragma unroll
  for (int z = -1; z <= DEPTH; z++)
    pencil[z + 1] = first + z >= 0 && first + z < depth ? u[start + z * plane] : 0;
#pragma unroll
  for (int z = 0; z < DEPTH && first + z < depth; z++) {
    const double *at = u + start + z * plane;
    double sides = (c > 0 ? at[-1] : 0) + (c + 1 < cols ? at[1] : 0) + (r > 0 ? at[-cols] : 0) +
                   (r + 1 < rows ? at[cols] : 0);
    next[start + z * plane] = pencil[z + 1] + alpha * (sides + pencil[z] + pencil[z + 2] - 6 * pencil[z + 1]);
  }
}
