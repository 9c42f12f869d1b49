// Merge sort, one launch for each doubling of the sorted runs. A key's new place is its place in
// its own run plus its rank in the other, found by bisection.
// @scratch other uint32[n]
// @for pass < log2(max(n - 1, 1)) + 1
// @launch merge<<<cdiv(n, 256), 256>>>(pass == 0 ? keys : (log2(max(n - 1, 1)) - pass) % 2 ? sorted : other, (log2(max(n - 1, 1)) - pass) % 2 ? other : sorted, n, 1 << pass)
// @end
__global__ void merge(const unsigned *from, unsigned *to, int n, int run) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned key = from[i];
  const int own = i & -run, partner = own ^ run;

  // Of equal keys, those of the earlier run go first.
  int low = partner, high = min(partner + run, n);
  while (low < high) {
    int middle = (low + high) / 2;
    if (from[middle] < key || (from[middle] == key && partner < own))
      low = middle + 1;
    else
      high = middle;
  }
  to[min(own, partner) + (i - own) + (low - partner)] = key;
}
