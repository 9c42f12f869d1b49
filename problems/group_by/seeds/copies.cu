// Few and large blocks aggregate in shared memory, even for thousands of groups. Where there is room,
// lanes use separate copies of the table, side by side in the banks, and so never collide.
// @tune BLOCK = 1024, 512
// @tune ROWS = 8, 4
// @zero sums
// @zero counts
// @launch aggregate<32><<<min(cdiv(n, BLOCK * ROWS), sm_count), BLOCK, 256 * groups>>>(keys, values, sums, counts, n, groups) if groups <= 192
// @launch aggregate<1><<<min(cdiv(n, BLOCK * ROWS), sm_count), BLOCK, 8 * groups>>>(keys, values, sums, counts, n, groups) if groups > 192 && groups <= 6144
// @launch scatter<<<cdiv(n, BLOCK), BLOCK>>>(keys, values, sums, counts, n) if groups > 6144
template <int COPIES>
__global__ void __launch_bounds__(BLOCK)
    aggregate(const int *__restrict__ keys, const float *__restrict__ values, float *sums,
              int *counts, int n, int groups) {
  extern __shared__ int tallies[];
  float *totals = (float *)tallies + COPIES * groups;
  for (int i = threadIdx.x; i < 2 * COPIES * groups; i += BLOCK) tallies[i] = 0;
  __syncthreads();
  for (int first = blockIdx.x * BLOCK * ROWS + threadIdx.x; first < n; first += gridDim.x * BLOCK * ROWS) {
    int places[ROWS];
    float terms[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      const int i = min(first + r * BLOCK, n - 1);
      places[r] = keys[i] * COPIES + threadIdx.x % COPIES, terms[r] = values[i];
    }
#pragma unroll
    for (int r = 0; r < ROWS && first + r * BLOCK < n; r++)
      atomicAdd(&totals[places[r]], terms[r]), atomicAdd(&tallies[places[r]], 1);
  }
  __syncthreads();
  for (int g = threadIdx.x; g < groups; g += BLOCK) {
    float sum = 0;
    int count = 0;
    for (int copy = 0; copy < COPIES; copy++) {
      const int place = g * COPIES + (g + copy) % COPIES;
      sum += totals[place], count += tallies[place];
    }
    if (count) atomicAdd(&sums[g], sum), atomicAdd(&counts[g], count);
  }
}

__global__ void scatter(const int *keys, const float *values, float *sums, int *counts, int n) {
  const int row = blockIdx.x * BLOCK + threadIdx.x;
  if (row < n) atomicAdd(&sums[keys[row]], values[row]), atomicAdd(&counts[keys[row]], 1);
}
