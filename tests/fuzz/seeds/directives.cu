// @tune BLOCK = 256, 128, -1 // a comment
// @tune ITEMS = 4, 8
// @require BLOCK * ITEMS <= 2048 && arch >= 80
// @use BLOCK = 128, ITEMS = 8 if cols < 512
// @scratch sums float32[rows, cdiv(cols, BLOCK)]
// @tensor_map tiles = x[rows, cols] box[8, 32] swizzle 128
// @zero sums if cols > 1
// @for pass < log2(cols)
// @launch f<BLOCK, float><<<dim3(occupancy * sm_count, 2), BLOCK, 4 * ITEMS>>>(pass % 2 ? sums : x, nullptr, 1.5)
// @end
// @launch g<<<4, 32>>>(x, y, tiles) cluster(2, 1) if rows % 8 == 0
// @launch h<<<1, 32>>>(x, y, rows) cooperative
// @gemm y[2, 8, 4] = relu(2 * x[2, 8, 6] strides(64, 8, 1) offset(4) * x[4, 6].T + x[4] + 3 * y[2, 8, 4]) tf32 if rows > 1
// @conv y[2, 4, 7, 3] = 2 * x[2, 6, 4, 3] * x[6, 2, 3, 1] + x[4] stride(2, 1) padding(1, 0) dilation 1 groups 2 transposed channels_last
/* @brief
// @zero y */
#line 7
extern "C" __global__ void __launch_bounds__(256) h(const half *__restrict__ x, float y[], size_t n) {
  y[blockIdx.y] += x[blockIdx.x * blockDim.x + threadIdx.x];
}
int main() {}
