// The tunables are the columns of the hub's table, and mean what they do in CLBlast. A block of
// MDIMC x NDIMC threads sums MWG x NWG elements, of which each thread has neighbouring ones. SA and
// SB stage a and b in shared memory, with MDIMA and NDIMB threads to a row, in vectors of VWM and VWN.
// @tune MWG = 64, 128
// @tune NWG = 64, 128
// @tune MDIMC = 16, 8
// @tune NDIMC = 16, 8
// @tune MDIMA = 16, 8
// @tune NDIMB = 16, 8
// @tune VWM = 4, 1
// @tune VWN = 4, 1
// @tune SA = 1, 0
// @tune SB = 1, 0
// @launch gemm<<<dim3(n / MWG, n / NWG), dim3(MDIMC, NDIMC)>>>(a, b, c, n)
constexpr int DEPTH = 32, UNROLLED = 2, THREADS = MDIMC * NDIMC;

template <int WIDTH> struct alignas(WIDTH < 4 ? 4 * WIDTH : 16) Vector { float at[WIDTH]; };
using OfA = Vector<VWM>;
using OfB = Vector<VWN>;

template <int ACROSS, int LENGTH, class V>
__device__ void stage(V (&tile)[DEPTH][LENGTH], const V *__restrict__ from, int pitch) {
  constexpr int ROWS = DEPTH / (THREADS / ACROSS), COLUMNS = LENGTH / ACROSS;
  const int thread = threadIdx.y * MDIMC + threadIdx.x;
#pragma unroll
  for (int s = 0; s < COLUMNS; s++)
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      int row = thread / ACROSS * ROWS + r, column = thread % ACROSS * COLUMNS + s;
      tile[row][column] = from[row * pitch + column];
    }
}

__global__ void __launch_bounds__(THREADS)
    gemm(const OfA *__restrict__ a, const OfB *__restrict__ b, OfA *c, int n) {
  constexpr int OWN_A = MWG / MDIMC / VWM, OWN_B = NWG / NDIMC / VWN;
  __shared__ OfA a_tile[DEPTH][MWG / VWM];
  __shared__ OfB b_tile[DEPTH][NWG / VWN];
  const int a_pitch = n / VWM, b_pitch = n / VWN, i = threadIdx.x * OWN_A, j = threadIdx.y * OWN_B;
  a += blockIdx.x * (MWG / VWM), b += blockIdx.y * (NWG / VWN);
  OfA sums[OWN_B * VWN][OWN_A] = {};
  for (int first = 0; first < n; first += DEPTH) {
    if (SA) stage<MDIMA>(a_tile, a + first * a_pitch, a_pitch);
    if (SB) stage<NDIMB>(b_tile, b + first * b_pitch, b_pitch);
    if (SA || SB) __syncthreads();
    for (int step = 0; step < DEPTH; step += UNROLLED)
#pragma unroll
      for (int k = step; k < step + UNROLLED; k++) {
        OfA of_a[OWN_A];
        OfB of_b[OWN_B];
#pragma unroll
        for (int s = 0; s < OWN_A; s++) of_a[s] = SA ? a_tile[k][i + s] : a[(first + k) * a_pitch + i + s];
#pragma unroll
        for (int r = 0; r < OWN_B; r++) of_b[r] = SB ? b_tile[k][j + r] : b[(first + k) * b_pitch + j + r];
#pragma unroll
        for (int r = 0; r < OWN_B * VWN; r++)
#pragma unroll
          for (int s = 0; s < OWN_A * VWM; s++)
            sums[r][s / VWM].at[s % VWM] += of_a[s / VWM].at[s % VWM] * of_b[r / VWN].at[r % VWN];
      }
    if (SA || SB) __syncthreads();
  }
#pragma unroll
  for (int r = 0; r < OWN_B * VWN; r++)
#pragma unroll
    for (int s = 0; s < OWN_A; s++)
      c[(blockIdx.y * NWG + j * VWN + r) * a_pitch + blockIdx.x * (MWG / VWM) + i + s] = sums[r][s];
}
