// The tunables are the columns of the hub's table. A thread's outputs lie a block's side apart.
// @tune block_size_x = 32, 16
// @tune block_size_y = 4, 1
// @tune tile_size_x = 1, 2
// @tune tile_size_y = 1, 2
// @tune read_only = 0, 1
// @tune use_padding = 0, 1
// @tune use_shmem = 1, 0
// @launch convolve<<<dim3(cdiv(n, block_size_x * tile_size_x), cdiv(n, block_size_y * tile_size_y)), dim3(block_size_x, block_size_y)>>>(image, out)
constexpr int N = 4096, SIDE = 15, PITCH = N + SIDE - 1;
constexpr int WIDTH = block_size_x * tile_size_x, HEIGHT = block_size_y * tile_size_y;
constexpr int COLUMNS = WIDTH + SIDE - 1, ROWS = HEIGHT + SIDE - 1;

// With padding, the next row of threads goes on in the next bank.
constexpr int PADDING = use_padding ? (block_size_x - COLUMNS) & 31 : 0;

__constant__ float weights[SIDE][SIDE] = {{1, 2, 3}};

__device__ bool is_inside(int y, int x, int size) {
  return (N % HEIGHT == 0 || y < size) && (N % WIDTH == 0 || x < size);
}

__device__ float load(float *image, int y, int x) {
  return read_only ? __ldg(image + y * PITCH + x) : image[y * PITCH + x];
}

__global__ void convolve(float *image, float *out) {
  const int top = blockIdx.y * HEIGHT, left = blockIdx.x * WIDTH, ty = threadIdx.y, tx = threadIdx.x;
  __shared__ float tile[use_shmem ? ROWS : 1][COLUMNS + PADDING];
  if (use_shmem) {
#pragma unroll
    for (int y = ty; y < ROWS; y += block_size_y)
#pragma unroll
      for (int x = tx; x < COLUMNS; x += block_size_x)
        if (is_inside(top + y, left + x, PITCH)) tile[y][x] = load(image, top + y, left + x);
    __syncthreads();
  }
  float sums[tile_size_y][tile_size_x] = {};
#pragma unroll
  for (int i = 0; i < SIDE; i++)
#pragma unroll
    for (int j = 0; j < SIDE; j++)
#pragma unroll
      for (int n = 0; n < tile_size_y * tile_size_x; n++) {
        int y = ty + n / tile_size_x * block_size_y, x = tx + n % tile_size_x * block_size_x;
        // Threads past the edge work on the last outputs again, and store nothing.
        int row = N % HEIGHT ? min(top + y, N - 1) : top + y;
        int column = N % WIDTH ? min(left + x, N - 1) : left + x;
        float value = use_shmem ? tile[y + i][x + j] : load(image + row * PITCH + column, i, j);
        sums[n / tile_size_x][n % tile_size_x] += value * weights[i][j];
      }
#pragma unroll
  for (int n = 0; n < tile_size_y * tile_size_x; n++) {
    int y = top + ty + n / tile_size_x * block_size_y, x = left + tx + n % tile_size_x * block_size_x;
    if (is_inside(y, x, N)) out[y * N + x] = sums[n / tile_size_x][n % tile_size_x];
  }
}
