using namespace nvcuda::wmma;

__device__ int a_at(int row, int k) {
  return (row * 7 + k * 3) % 5 - 2;
}
__device__ int b_at(int k, int column) {
  return (k * 5 + column * 2 + k * column) % 7 - 3;
}
__device__ int product_at(int row, int column, int depth) {
  int sum = row - column;
  for (int k = 0; k < depth; k++) sum += a_at(row, k) * b_at(k, column);
  return sum;
}

constexpr int STRIDE = 48;

__device__ int place(int row, int column, bool by_rows) {
  return by_rows ? row * STRIDE + column : column * STRIDE + row;
}

// Only the first `rows` rows of A are set.
template <int M, int N, int K, class Use, class In, class Out, class Order>
__device__ void check_wmma(int rows = M, int checked_rows = M) {
  constexpr bool BY_ROWS = std::is_same_v<Order, row_major>;
  __shared__ __align__(32) In a[32 * STRIDE], b[32 * STRIDE];
  __shared__ __align__(32) Out c[32 * STRIDE];
  for (int k = 0; k < K; k++) {
    if (T < rows) a[place(T, k, BY_ROWS)] = (In)(float)a_at(T, k);
    if (T < N) b[place(k, T, BY_ROWS)] = (In)(float)b_at(k, T);
  }
  for (int i = T; i < M * N; i += 32) c[place(i / N, i % N, BY_ROWS)] = (Out)(float)(i / N - i % N);
  __syncwarp();
  fragment<matrix_a, M, N, K, Use, Order> left;
  fragment<matrix_b, M, N, K, Use, Order> right;
  fragment<accumulator, M, N, K, Out> sums;
  load_matrix_sync(left, a, STRIDE);
  load_matrix_sync(right, b, STRIDE);
  load_matrix_sync(sums, c, STRIDE, BY_ROWS ? mem_row_major : mem_col_major);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c, sums, STRIDE, BY_ROWS ? mem_col_major : mem_row_major);
  __syncwarp();
  for (int i = T; i < checked_rows * N; i += 32)
    EXPECT((float)c[place(i / N, i % N, !BY_ROWS)] == product_at(i / N, i % N, K));
}

// 1 x 32: ok
CASE(wmma_on_halves) {
  check_wmma<16, 16, 16, __half, __half, float, row_major>();
  check_wmma<32, 8, 16, __half, __half, __half, col_major>();
  check_wmma<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, col_major>();
}

// 1 x 32: ok
CASE(wmma_on_floats_and_bytes) {
  check_wmma<16, 16, 8, precision::tf32, float, float, row_major>();
  check_wmma<16, 16, 16, signed char, signed char, int, col_major>();
}

// 1 x 32: ok
CASE(wmma_on_doubles) {
  check_wmma<8, 8, 4, double, double, double, row_major>();
}

// 1 x 32: ok
CASE(uninit_in_a_row_stays_in_that_row) {
  check_wmma<16, 16, 16, __half, __half, __half, row_major>(x[11], x[11]);
}

// 1 x 32: fault: uninitialised shared
CASE(uninit_in_a_row_reaches_that_row) {
  check_wmma<16, 16, 16, __half, __half, __half, row_major>(x[11], x[12]);
}

__device__ unsigned shared_address(const void *pointer) {
  return __cvta_generic_to_shared(pointer);
}

// The places of the elements are those of the PTX manual's figures for m16n8k16.
// 1 x 32: ok
CASE(mma_takes_what_ldmatrix_gives) {
  __shared__ __half a[16][16], b[16][8];
  for (int i = T; i < 256; i += 32) a[i / 16][i % 16] = a_at(i / 16, i % 16);
  for (int i = T; i < 128; i += 32) b[i / 8][i % 8] = b_at(i / 8, i % 8);
  __syncwarp();
  unsigned left[4], right[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(left[0]), "=r"(left[1]), "=r"(left[2]), "=r"(left[3])
               : "r"(shared_address(&a[T % 16][T / 16 * 8])));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(right[0]), "=r"(right[1])
               : "r"(shared_address(b[T])));
  int row = T / 4, column = T % 4 * 2;
  EXPECT(__high2float((__half2 &)left[2]) == a_at(row, column + 9));
  EXPECT(__high2float((__half2 &)right[1]) == b_at(column + 9, row));
  float d[4];
  for (int i = 0; i < 4; i++) d[i] = row + i / 2 * 8 - column - i % 2;
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
  for (int i = 0; i < 4; i++) EXPECT(d[i] == product_at(row + i / 2 * 8, column + i % 2, 16));
}

// 1 x 32: ok
CASE(tiles_are_transposed_and_stored) {
  __shared__ __align__(16) short tile[8][8];
  unsigned pair = x[2 * T] | x[2 * T + 1] << 16;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(shared_address(tile[T % 8])), "r"(pair)
               : "memory");
  __syncwarp();
  for (int i = T; i < 64; i += 32) EXPECT(tile[i % 8][i / 8] == i);
}

template <nvcuda::wmma::experimental::bmmaBitOp OP> __device__ void count_bits(const int *x) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) unsigned a[8][8], b[8][8];
  __shared__ __align__(32) int c[8][8];
  for (int i = T; i < 64; i += 32) a[i / 8][i % 8] = x[i] * 2654435761u, b[i / 8][i % 8] = ~x[i] * 40503u;
  __syncwarp();
  fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major> rows;
  fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major> columns;
  fragment<accumulator, 8, 8, 128, int> sums;
  fill_fragment(sums, 1000);
  load_matrix_sync(rows, a, 256);
  load_matrix_sync(columns, b, 256);
  bmma_sync(sums, rows, columns, sums, OP);
  store_matrix_sync(c[0], sums, 8, mem_row_major);
  for (int i = T; i < 64; i += 32) {
    int wanted = 1000;
    for (int k = 0; k < 4; k++)
      wanted += __popc(OP == experimental::bmmaBitOpAND ? a[i / 8][k] & b[i % 8][k] : a[i / 8][k] ^ b[i % 8][k]);
    EXPECT(c[i / 8][i % 8] == wanted);
  }
}

// 1 x 32: ok
CASE(wmma_on_single_bits) {
  count_bits<nvcuda::wmma::experimental::bmmaBitOpAND>(x);
  count_bits<nvcuda::wmma::experimental::bmmaBitOpXOR>(x);
}

// Where the manual's canonical layouts put element k of a line. WIDTH is the swizzle, or 16 for none.
template <int WIDTH, bool TRANSPOSED> struct Canonical {
  static constexpr int RUN = WIDTH / 2, GROUP = 8 * WIDTH, STEP = 1024 + 1024 * TRANSPOSED;

  __device__ static int offset(int line, int k) {
    int row = TRANSPOSED ? k : line, column = TRANSPOSED ? line : k;
    int at = row / 8 * (TRANSPOSED ? STEP : GROUP) + row % 8 * WIDTH + column % RUN * 2 +
             column / RUN * (TRANSPOSED ? GROUP : STEP);
    return at ^ (at >> 3 & (WIDTH - 16));
  }

  __device__ static unsigned long long describe(const void *tile) {
    unsigned long long mode = WIDTH == 16 ? 0 : WIDTH == 128 ? 1 : WIDTH == 64 ? 2 : 3;
    bool swapped = TRANSPOSED && mode;
    unsigned long long leading = swapped ? GROUP : STEP, stride = swapped ? STEP : GROUP;
    return mode << 62 | stride >> 4 << 32 | leading >> 4 << 16 | __cvta_generic_to_shared(tile) >> 4 & 0x3FFF;
  }
};

// d = -a × b, and then a barrier that comes before the wait or after it.
template <int WIDTH, bool TRANSPOSED> __device__ void multiply_by_group(const int *x, bool early = false) {
  using Layout = Canonical<WIDTH, TRANSPOSED>;
  __shared__ __align__(1024) char a[2][8192];
  auto element = [&](int which, int line, int k) -> __half & { return (__half &)a[which][Layout::offset(line, k)]; };
  for (int i = T; i < 2048; i += 128) element(i / 1024, i / 16 % 64, i % 16) = x[i % 251] % 7;
  __syncthreads();
  float d[8];
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16"
               "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 0, -1, 1, %10, %10; wgmma.commit_group.sync.aligned;"
               : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3]), "=f"(d[4]), "=f"(d[5]), "=f"(d[6]), "=f"(d[7])
               : "l"(Layout::describe(a[0])), "l"(Layout::describe(a[1])), "n"(int(TRANSPOSED)) : "memory");
  if (early) __syncthreads(), element(0, T / 2, T % 2) = 9;
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  for (int i = 0; i < 8 && !early; i++) {
    int row = T / 32 * 16 + i / 2 % 2 * 8 + T % 32 / 4, column = i / 4 * 8 + T % 4 * 2 + i % 2;
#pragma unroll 1
    for (int k = 0; k < 16; k++) d[i] += float(element(0, row, k) * element(1, column, k));
    EXPECT(d[i] == 0);
  }
}

// 1 x 128: ok
CASE(wgmma_without_a_swizzle) {
  multiply_by_group<16, false>(x);
  multiply_by_group<16, true>(x);
}

// 1 x 128: ok
CASE(wgmma_with_a_swizzle_of_32) {
  multiply_by_group<32, false>(x);
  multiply_by_group<32, true>(x);
}

// 1 x 128: ok
CASE(wgmma_with_a_swizzle_of_64) {
  multiply_by_group<64, false>(x);
  multiply_by_group<64, true>(x);
}

// 1 x 128: ok
CASE(wgmma_with_a_swizzle_of_128) {
  multiply_by_group<128, false>(x);
  multiply_by_group<128, true>(x);
}

// 1 x 128: race: race on shared `a[
CASE(a_tile_is_overwritten_while_wgmma_reads_it) {
  multiply_by_group<128, false>(x, true);
}
