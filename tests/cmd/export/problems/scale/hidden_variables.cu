// Each variable spoils the answer unless it starts from its initial value.
// @launch count<<<1, 1>>>()
// @launch scale<<<cdiv(n, 256), 256>>>(x, y, n)
template <int FIRST> __device__ int of_template = FIRST;
namespace {
__device__ int unnamed, pointed_at = 5;
}
__device__ int *pointer = &pointed_at;
__device__ int total;

__noinline__ void increase(int *which) { ++*which; }

__global__ void count() {
  static int calls;
  increase(&unnamed);
  total += ++calls + ++of_template<3> + unnamed + ++*pointer++;
}

__global__ void scale(const float *x, float *y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) y[i] = (total - 10) * x[i];
}
