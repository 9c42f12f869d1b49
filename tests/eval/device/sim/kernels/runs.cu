// Kernels for the tests of counters, times and samples.
#define I (int)(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void copy(const int *x, int *y, int n, int stride) {
  if (I < n) y[I] = x[I * stride % n];
}

__global__ void through_shared(const int *x, int *y, int stride) {
  __shared__ int tile[1024];
  tile[threadIdx.x * stride] = x[I];
  y[I] = ((volatile int *)tile)[threadIdx.x * stride];
}

// As in causal attention, a block's work grows with its place in each run of 64.
__global__ void triangle(const int *x, int *y) {
  int sum = 0;
  for (int i = 0; i <= blockIdx.x % 64; i++) sum += x[i * 32 + threadIdx.x];
  y[I] = sum;
}

// Only the blocks from `first` to `last` work, but they do it all.
__global__ void delegate(const int *x, int *y, int first, int last) {
  if (blockIdx.x < first || blockIdx.x > last) return;
  for (int i = I - first * 32; i < gridDim.x * 32; i += (last - first + 1) * 32) y[i] = x[i];
}

__global__ void gather(const int *x, const int *order, int *y) {
  y[I] = x[order[gridDim.x * 32 - 1 - I]];
}

__global__ void add_up(const int *x, int *y) {
  atomicAdd(y + I % 64, x[I]);
}

__global__ void take_tickets(int *y, int *counter) {
  y[I] = atomicAdd(counter, 1);
}

// Each block waits for the sum of those before it.
__global__ void chain(volatile int *sums, int *y) {
  int before = 1;
  while (blockIdx.x && !(before = sums[blockIdx.x - 1])) {}
  if (!threadIdx.x) sums[blockIdx.x] = before + 1;
  y[I] = before;
}

// c = a bᵀ for 64 × 64 halves.
__global__ void hopper(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                       float *c, int waits) {
  __shared__ __align__(1024) __half tiles[2][64 * 64];
  __shared__ unsigned long long arrived;
  unsigned barrier = __cvta_generic_to_shared(&arrived), start = __cvta_generic_to_shared(tiles);
  if (!threadIdx.x) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16384;" ::"r"(barrier));
    for (int i = 0; i < 2; i++)
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                   " [%0], [%1, {0, 0}], [%2];" ::"r"(start + 8192 * i), "l"(i ? &b : &a), "r"(barrier));
  }
  __syncthreads();
  if (waits)
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0;"
                 "@!p bra again; }" ::"r"(barrier));
  // Swizzled by 128 bytes, with 1,024 from one group of 8 rows to the next.
  unsigned long long tile = 1ull << 62 | 64ull << 32 | (start & 0x3ffff) >> 4;
  for (int column = 0; column < 64; column += 8) {
    float d[4] = {};
    asm volatile("wgmma.fence.sync.aligned;");
    for (int k = 0; k < 4; k++)
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                   : "l"(tile + 2 * k), "l"(tile + 512 + 8 * column + 2 * k));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    for (int i = 0; i < 4; i++) c[(row + i / 2 * 8) * 64 + column + threadIdx.x % 4 * 2 + i % 2] = d[i];
  }
}

// In clusters of 2 × 2, each block writes where the one that lies opposite tells it to.
__global__ void trade(const int *x, int *y) {
  __shared__ int place;
  place = (blockIdx.y * gridDim.x + blockIdx.x) * 32;
  __cluster_barrier_arrive(), __cluster_barrier_wait();
  int opposite = *(int *)__cluster_map_shared_rank(&place, __clusterRelativeBlockRank() ^ 3);
  y[opposite + threadIdx.x] = x[place];
  __cluster_barrier_arrive(), __cluster_barrier_wait();
}
