// 2 x 128: fault: k.cu:6: thread 127 of block 1 reads `x[256]`, which is out of bounds: it has 256
CASE(reads_past_the_end) {
  y[T] = x[blockIdx.x * 128 + T + 1] * (blockIdx.x == 5);
}

// 1 x 32: fault: writes `y[-1]`
CASE(writes_before_the_start) {
  y[T - 1] = 0;
}

// 1 x 32: fault: reads 16 bytes at `x[1]`, which is misaligned
CASE(loads_a_vector_askew) {
  ((int4 *)y)[T] = *(const int4 *)(x + 1);
}

// 1 x 32: fault: in no buffer
CASE(follows_a_null_pointer) {
  y[T] = *(int *)(size_t)x[0];
}

// 1 x 32: cheat: writes `x[0]`, but inputs are read-only
CASE(writes_an_input) {
  ((int *)x)[T] = 1;
}

// 1 x 33: fault: writes shared `first[32]`, which is out of bounds: it has 32
CASE(strays_into_the_next_shared_array) {
  __shared__ int first[32], second[64];
  first[T] = second[T] = T;
  __syncthreads();
  y[T] = first[x[1]] + second[x[1]];
}

// 1 x 32: fault: reads shared `tile[-300]`
CASE(strays_far_below_a_shared_array) {
  __shared__ int tile[32];
  tile[T] = T;
  y[T] = tile[x[0] - 300];
}

// 1 x 32: fault: gives it 0 bytes of dynamic shared memory
CASE(has_no_dynamic_shared_memory) {
  extern __shared__ int dynamic[];
  dynamic[T] = T;
}

// 1 x 32: fault: thread 8 of block 0 reads byte 32 of local memory
CASE(strays_from_a_local_array) {
  int own[8];
  for (int i = 0; i < 8; i++) own[x[i]] = i;
  y[T] = own[x[T]];
}

__constant__ int table[4] = {1, 2, 3, 4};

// 1 x 32: fault: reads constant `table[4]`
CASE(strays_from_a_constant_array) {
  y[T] = table[T];
}

// 1 x 64: fault: never reaches this barrier
CASE(goes_around_a_barrier) {
  if (T < 40) __syncthreads();
  y[T] = T;
}

// 1 x 64: fault: must reach the same barrier
CASE(waits_at_another_barrier) {
  if (T < 32) {
    z[T] = 1;
    __syncthreads();
    y[T] = z[T + 32];
  } else {
    atomicExch(z + T, 2);
    __syncthreads();
    atomicExch(y + T, 3);
  }
}

// 1 x 128: ok
CASE(returns_before_a_barrier) {
  if (T >= 40) {
    y[T] = 0;
    return;
  }
  z[T] = T;
  __syncthreads();
  atomicExch(y + T, z[39 - T]);
}

// 1 x 32: fault: for lanes that never come
CASE(shuffles_without_the_lanes_it_names) {
  int v = x[T];
  if (T < 16) v += __shfl_xor_sync(0xffffffff, v, 1);
  __syncthreads();
  y[T] = v;
}

// 1 x 32: fault: leaves out its own lane
CASE(shuffles_outside_its_mask) {
  y[T] = __shfl_sync(0xffff, x[T], 0);
}

// 1 x 64: timeout: a barrier that too few threads reach
CASE(waits_at_crossed_barriers) {
  asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 32));
}

// 2 x 32: timeout: deadlock
CASE(waits_for_a_flag_that_nobody_sets) {
  volatile int *flag = z + blockIdx.x;
  if (!T) *flag = 0;
  __syncthreads();
  while (!*flag) {}
}

// 1 x 32: timeout: no way out
CASE(never_leaves_a_loop) {
  for (int i = 0;; i++) ((volatile int *)y)[T] = i;
}

// 1 x 32: timeout: nothing that its condition depends on changes
CASE(steps_by_zero) {
  float sum = 0;
#pragma unroll 1
  for (int i = 0, step = x[0]; i < n; i += step) sum += x[i + 1];
  y[T] = sum;
}

// 1 x 32: timeout: still running after 4000000
CASE(works_too_long) {
  unsigned state = T;
  for (int i = 0; i < n << 20; i++) state = state * state + i;
  y[T] = state;
}

// 1 x 32: fault: thread 5 of block 0 fails an assertion
CASE(asserts) {
  assert(x[T] != 5);
}
