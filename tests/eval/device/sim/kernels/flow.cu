constexpr unsigned ALL = 0xffffffff;

__device__ __noinline__ int twice(int v, int *calls) {
  ++*calls;
  return 2 * v;
}
__device__ __noinline__ int thrice(int v, int *calls) {
  ++*calls;
  return 3 * v;
}
__device__ int (*const functions[])(int, int *) = {twice, thrice};

// 1 x 64: ok
CASE(calls_directly_and_through_pointers) {
  int calls = 0;
  EXPECT(twice(x[T], &calls) == 2 * T);
  EXPECT(functions[x[T] % 2](T, &calls) == (2 + T % 2) * T && calls == 2);
}

__device__ __noinline__ int triangle(int k) {
  return k ? (triangle(k - 1) + k) % 1000 : 0;
}

// 1 x 32: ok
CASE(recurses) {
  EXPECT(triangle(x[T]) == T * (T + 1) / 2);
}

// 1 x 32: unsupported: recurses deeper
CASE(recurses_too_deep) {
  y[T] = triangle(n);
}

// 1 x 32: ok
CASE(lanes_meet_again_after_loops_of_their_own) {
  int sum = 0;
  for (int i = 0; i < x[T]; i++) {
    if (x[i] % 3 == 1) continue;
    if (x[i] > 20) break;
    sum += x[i] % 3 ? 2 : 1;
  }
  EXPECT(__activemask() == ALL);
  EXPECT(sum == (min(T, 21) + 2) / 3 + 2 * (min(T, 21) / 3));
}

__constant__ short steps[] = {-3, 5, 7};

// 1 x 40: ok
CASE(indexes_local_and_constant_memory) {
  int table[9];
  for (int i = 0; i < 9; i++) table[x[i]] = T * i;
  EXPECT(table[x[T] % 9] == T * (T % 9));
  EXPECT(steps[x[T] % 3] == (T % 3 ? 3 + 2 * (T % 3) : -3));
}

// 1 x 32: ok
CASE(a_pointer_may_differ_in_kind_between_lanes) {
  __shared__ int tile[32];
  int own[2] = {x[7], x[8]};
  tile[T] = 5;
  const int *choices[] = {x + 9, tile + T, own + x[1]};
  EXPECT(*choices[x[T] % 3] == (T % 3 == 0 ? 9 : T % 3 == 1 ? 5 : 8));
}

// 1 x 64: ok
CASE(shuffles) {
  int lane = T % 32, v = x[T];
  EXPECT(__shfl_up_sync(ALL, v, 3, 8) == (lane % 8 >= 3 ? T - 3 : T));
  EXPECT(__shfl_down_sync(ALL, v, 5, 16) == (lane % 16 < 11 ? T + 5 : T));
  EXPECT(__shfl_xor_sync(ALL, v, 9) == (T ^ 9));
  EXPECT(__shfl_sync(ALL, v, 6, 4) == T / 4 * 4 + 2);
}

// 1 x 32: ok
CASE(lanes_meet_across_different_instructions) {
  int other;
  if (x[T] % 2) asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // odd" : "=r"(other) : "r"(T));
  else asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1; // even" : "=r"(other) : "r"(-T));
  EXPECT(other == (T % 2 ? 1 - T : T + 1));
}

// 1 x 32: ok
CASE(votes_matches_and_reduces) {
  int v = x[T];
  unsigned half = T < 16 ? 0xffff : 0xffff0000;
  EXPECT(__ballot_sync(half, v % 2) == (0xaaaaaaaa & half));
  EXPECT(__any_sync(half, v == 3) == (T < 16) && __all_sync(half, v > 3) == (T >= 16));
  EXPECT(__uni_sync(half, v < 20) == (T < 16));
  EXPECT(__match_any_sync(ALL, (long long)(v / 4) << 32) == 15u << T / 4 * 4);
  int same;
  EXPECT(__match_all_sync(half, v / 20, &same) == (T < 16 ? half : 0) && same == (T < 16));
  EXPECT(__reduce_add_sync(half, v) == (T < 16 ? 120 : 376));
  EXPECT(__reduce_min_sync(ALL, 3 - v) == -28 && __reduce_max_sync(ALL, 3u - v) == ~0u);
}

// 1 x 100: ok
CASE(barriers_count) {
  EXPECT(__syncthreads_count(x[T] % 3 == 0) == 34);
  EXPECT(__syncthreads_or(x[T] == 99) && !__syncthreads_and(x[T] < 99));
}

// 1 x 64: ok
CASE(atomics) {
  __shared__ unsigned wraps;
  __shared__ int least;
  __shared__ double sum;
  __shared__ __half2 pair;
  __shared__ unsigned long long bits;
  if (!T) wraps = least = bits = sum = 0, pair = __floats2half2_rn(0, 0);
  __syncthreads();
  atomicInc(&wraps, 9), atomicMin(&least, 5 - x[T]), atomicAdd(&sum, 0.5);
  atomicAdd(&pair, __floats2half2_rn(1, -2)), atomicOr(&bits, 1ull << T);
  __syncthreads();
  EXPECT(wraps == 4 && least == -58 && sum == 32 && bits == ~0ull);
  EXPECT(__low2float(pair) == 64 && __high2float(pair) == -128);
}

// 1 x 32: ok
CASE(the_maths_library_is_right) {
  float v = x[T] * 37.25f + 0.5f, small = v / 100;
  EXPECT(fabsf(sinf(v * 1e4f) - (float)sin((double)(v * 1e4f))) < 1e-6f);
  EXPECT(fabsf(logf(expf(small)) - small) < 2e-6f && fabs(log(exp((double)small)) - small) < 1e-14);
  EXPECT(fabsf(powf(v, 1.5f) / (v * sqrtf(v)) - 1) < 1e-6f);
  EXPECT(fabsf(tanhf(small) - (float)tanh((double)small)) < 3e-7f);
  EXPECT(fabsf(erff(small) - (float)erf((double)small)) < 3e-7f && fmodf(v, 0.25f) == 0);
}

// 1 x 32: unsupported: does not support `mma.sync.aligned.m8n8k4
CASE(names_what_it_lacks) {
  asm volatile("{ .reg .b32 d<4>; mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 "
               "{d0, d1, d2, d3}, {%1, %1}, {%1, %1}, {%1, %1, %1, %1}; mov.b32 %0, d0; }"
               : "=r"(y[T])
               : "r"(n));
}

__device__ __noinline__ float sum_by_halves(const int *x, int count) {
  return count < 2 ? x[0] : sum_by_halves(x, count / 2) + sum_by_halves(x + count / 2, count - count / 2);
}

// 1 x 32: ok
CASE(recurses_both_ways) {
  EXPECT(sum_by_halves(x, n - T) == (n - T) * (n - T - 1) / 2);
}

// 1 x 64: ok
CASE(swaps_sixteen_bytes) {
  struct alignas(16) Pair { long long low, high; };
  __shared__ Pair pair;
  if (!T) pair = {0, 1ll << 40};
  __syncthreads();
  for (Pair seen = {}, old = {-1}; old.low != seen.low || old.high != seen.high;)
    old = seen, seen = atomicCAS(&pair, old, Pair{old.low + x[T], old.high + 1});
  __syncthreads();
  if (T) return;
  EXPECT(atomicExch(&pair, Pair{3, 4}).high == (1ll << 40) + 64);
  long long low, high;
  asm volatile("{ .reg .b128 both; ld.relaxed.cta.b128 both, [%2]; st.relaxed.cta.b128 [%3], both;"
               "mov.b128 {%0, %1}, both; }" : "=l"(low), "=l"(high) : "l"(&pair), "l"(z) : "memory");
  EXPECT(low == 3 && high == 4 && z[2] == 4);
}

// 1 x 1: ok
CASE(only_shared_atomics_keep_subnormals) {
  __shared__ float near;
  float *far = (float *)z, tiny = __int_as_float(x[5]);
  near = *far = tiny;
  atomicAdd(&near, tiny);
  atomicAdd(far, tiny);
  EXPECT(__float_as_int(near) == 10 && __float_as_int(*far) == 0);
}

// 1 x 32: ok
CASE(prints) {
  printf("%d %f %s\n", x[T], 0.5, "text");
}

// 1 x 32: ok
CASE(a_token_has_the_pending_count) {
  __shared__ long long barrier;
  unsigned address = __cvta_generic_to_shared(&barrier), pending;
  asm volatile("mbarrier.init.shared.b64 [%0], 40;" ::"r"(address));
  __syncwarp();
  asm volatile("{ .reg .b64 token; mbarrier.arrive.noComplete.shared.b64 token, [%1], 1;"
               "mbarrier.pending_count.b64 %0, token; }" : "=r"(pending) : "r"(address));
  EXPECT(__reduce_max_sync(ALL, pending) == 40 && __reduce_min_sync(ALL, pending) == 9);
}
