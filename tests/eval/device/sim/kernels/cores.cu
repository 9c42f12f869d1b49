// Kernels for runs on several cores. Each block does enough to be worth a core.
__device__ int churn(int value) {
  for (int i = 0; i < 40; i++) value = value * 5 + (value >> 7);
  return value;
}

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void apart(const int *x, int *y, int *z, int n) { y[thread()] = churn(x[thread()]); }

__global__ void in_place(const int *x, int *y, int *z, int n) { z[thread()] = churn(z[thread()]); }

// The sum of floats depends on their order.
__global__ void add_floats(const int *x, int *y, int *z, int n) {
  atomicAdd((float *)z + threadIdx.x, 1.0f / (churn(x[thread()]) % 1000 + 1001));
}

__global__ void take_tickets(const int *x, int *y, int *z, int n) {
  y[thread()] = churn(atomicAdd(z, 1));
}

// These three race.
__global__ void read_the_last(const int *x, int *y, int *z, int n) {
  z[thread()] = churn(z[max(thread() - 32, 0)] + 1);
}

__global__ void overwrite(const int *x, int *y, int *z, int n) {
  y[thread() % 64] = churn(x[thread()]);
}

__global__ void read_a_sum(const int *x, int *y, int *z, int n) {
  if (blockIdx.x > gridDim.x / 2) y[thread()] = z[0];
  atomicAdd(z, churn(x[thread()]));
}

// Every block of the second half is out of bounds, after many accesses that are not.
__global__ void stray(const int *x, int *y, int *z, int n) {
  y[thread()] = churn(x[2 * thread()]);
}

// One lane leaves the pattern that its op has had until then.
__global__ void stray_lane(const int *x, int *y, int *z, int n) {
  y[thread() == n - 7 ? n : thread()] = churn(x[thread()]);
}

__global__ void stray_high_word(const int *x, int *y, int *z, int n) {
  y[thread() + ((long long)(thread() == n - 7) << 30)] = churn(x[thread()]);
}

__global__ void stray_shared(const int *x, int *y, int *z, int n) {
  __shared__ int first[32], second[32];
  first[threadIdx.x] = second[threadIdx.x] = churn(x[thread()]);
  __syncwarp();
  y[thread()] = first[threadIdx.x + (thread() >= n - 32)] + second[31 - threadIdx.x];
}

__global__ void misalign(const int *x, int *y, int *z, int n) {
  y[thread()] = churn(*(const int *)((const char *)(x + thread()) + (blockIdx.x == 4000)));
}

// It polls a flag that never changes, and ends all the same.
__global__ void work_until_told(const int *x, int *y, int *z, int n) {
  int sum = 0;
  for (int i = 0; i < 300000 && *(volatile int *)z != -1; i++) sum += x[i % n];
  y[thread()] = sum;
}

__global__ void hoard(const int *x, int *y, int *z, int n) {
  int own[131068];
  for (int i = 0; i < 8; i++) own[x[i]] = i;
  y[thread()] = own[x[1]];
}

template <int LOW> __device__ void trade_registers(int *y) {
  if (threadIdx.x >= 256) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(LOW));
    return;
  }
  asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  y[threadIdx.x] = 1;
}

__global__ void __launch_bounds__(384, 1) give_enough(const int *x, int *y, int *z, int n) {
  trade_registers<40>(y);
}

__global__ void __launch_bounds__(384, 1) give_too_few(const int *x, int *y, int *z, int n) {
  trade_registers<48>(y);
}
