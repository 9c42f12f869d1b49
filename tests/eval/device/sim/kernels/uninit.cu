// 1 x 32: wrong: k.cu:10: what is stored in `y[15]` depends on uninitialised shared `tile`, read at line 9
CASE(stores_uninit) {
  __shared__ int tile[33];
  if (T < 16) tile[T] = T;
  __syncthreads();
  int v = tile[T + 1];
  y[T] = 3 * v + 1;
}

// 1 x 32: ok
CASE(masks_uninit_off) {
  int v = ((volatile int *)z)[T], chosen;
  asm("{ .reg .pred p; setp.lt.s32 p, %2, 0; selp.b32 %0, %1, 7, p; }" : "=r"(chosen) : "r"(v * v), "r"(x[T]));
  y[T] = chosen + (v & x[0]);
}

// 1 x 32: ok
CASE(overwrites_uninit_that_it_stored) {
  ((volatile int *)y)[T] = z[T];
  ((volatile int *)y)[T] = 1;
}

template <bool LOW> __device__ void square_half_a_pair(int *y, int *z) {
  ((__half *)z)[2 * T] = 3;
  __syncwarp();
  __half2 pair = __ldcg((__half2 *)z + T);
  pair = __hmul2(pair, pair);
  y[T] = __half2int_rn(LOW ? pair.x : pair.y);
}

// 1 x 32: ok
CASE(uses_the_good_half_of_a_pair) {
  square_half_a_pair<true>(y, z);
}

// 1 x 32: wrong: uninitialised `z`
CASE(uses_the_bad_half_of_a_pair) {
  square_half_a_pair<false>(y, z);
}

// 1 x 32: wrong: @zero
CASE(adds_to_an_output_that_nobody_cleared) {
  atomicAdd(y, x[T]);
}

// 1 x 32: fault: has an address that depends on uninitialised `z`
CASE(indexes_by_uninit) {
  y[T] = x[z[T] & 7];
}

// 1 x 32: fault: has a branch that depends on uninitialised `z`
CASE(branches_on_uninit) {
  if (z[T] > 0) y[T] = 1;
}

// 1 x 32: wrong: uninitialised local memory
CASE(reads_an_unset_local) {
  int own[8];
  for (int i = 0; i < 7; i++) own[x[i]] = i;
  y[T] = own[x[T] % 8];
}

// 1 x 32: wrong: an uninitialised variable
CASE(never_starts_its_sum) {
  int sum;
  asm volatile("{ .reg .b32 unset; add.s32 %0, unset, %1; }" : "=r"(sum) : "r"(x[T]));
  y[T] = sum;
}

// 1 x 32: ok
CASE(shuffles_uninit_past_the_lane_that_counts) {
  __shared__ int sums[32];
  if (T < 8) sums[T] = T;
  __syncwarp();
  int sum = sums[T];
  for (int step = 4; step; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (!T) y[0] = sum;
}

// 1 x 20: wrong: a lane that took no part in the shuffle
CASE(sums_lanes_that_do_not_exist) {
  int sum = x[T];
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (!T) y[0] = sum;
}

// The lanes past `count` are uninitialised, and what they decide never reaches lane 0 if it is 8.
__device__ void find_the_greatest(const int *x, int *y, int count) {
  __shared__ float scores[32];
  if (T < count) scores[T] = x[T] * 5 % 8;
  __syncwarp();
  float best = sinf(scores[T] / 8);
  int index = T;
  for (int step = 4; step; step /= 2) {
    float other = __shfl_down_sync(0xffffffff, best, step);
    int rival = __shfl_down_sync(0xffffffff, index, step);
    asm("{ .reg .pred p; setp.le.f32 p, %2, %0; @p bra keep; mov.f32 %0, %2; mov.b32 %1, %3; keep: }"
        : "+f"(best), "+r"(index) : "f"(other), "r"(rival));
  }
  if (!T) y[0] = index;
  if (count == 8) EXPECT(T || index == 3);
}

// 1 x 32: ok
CASE(branches_on_uninit_in_lanes_that_do_not_count) {
  find_the_greatest(x, y, 8);
}

// 1 x 32: wrong: `y[0]` depends on uninitialised shared `scores`
CASE(keeps_what_a_branch_on_uninit_chose) {
  find_the_greatest(x, y, 7);
}

// 1 x 32: wrong: depends on uninitialised `z`
CASE(uninit_decides_a_store_to_a_local_array) {
  int own[8] = {};
  if (z[T] > 0) own[x[T] % 8] = 1;
  y[T] = own[x[3]];
}
