#include <cooperative_groups.h>

namespace cg = cooperative_groups;

#define PAIRS __cluster_dims__(2)
#define RANK ((int)cg::this_cluster().block_rank())

template <class Type> __device__ Type *in(int rank, Type *pointer) {
  return cg::this_cluster().map_shared_rank(pointer, rank);
}

__device__ unsigned near(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ unsigned far(const void *pointer, int rank) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(near(pointer)), "r"(rank));
  return address;
}

__device__ void set_up(long long *barrier, int count) {
  if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(near(barrier)), "r"(count));
  cg::this_cluster().sync();
}

__device__ void expect(long long *barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(near(barrier)), "r"(bytes));
}

__device__ void wait(long long *barrier, int parity) {
  asm volatile("{ .reg .pred done; again:"
               "mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(near(barrier)),
               "r"(parity) : "memory");
}

// 8 x 32: ok
CASE(blocks_know_their_places, __cluster_dims__(4)) {
  auto cluster = cg::this_cluster();
  __shared__ int cell;
  EXPECT(RANK == blockIdx.x % 4 && cluster.num_blocks() == 4 && cluster.block_index().x == RANK);
  EXPECT(cg::this_grid().cluster_rank() == blockIdx.x / 4 && cg::this_grid().num_clusters() == 2);
  EXPECT(cluster.query_shared_rank(in(x[T] % 4, &cell)) == T % 4 && in(RANK, &cell) == &cell);
  EXPECT(__isCtaShared(in(x[1], &cell)) == (RANK == 1) && __isClusterShared(in(x[1], &cell)));
}

// 3 x 32: fault: __cluster_dims__(2, 1, 1), but that does not divide the grid
CASE(an_odd_grid, PAIRS) {}

__device__ void swap_tiles(const int *x, bool before, bool between, bool after) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; round++) {
    tile[T] = x[T] + 100 * RANK + round;
    before ? cg::this_cluster().sync() : __syncthreads();
    EXPECT(in(!RANK, tile)[63 - T] == 63 - T + 100 * !RANK + round);
    (round ? after : between) ? cg::this_cluster().sync() : __syncthreads();
  }
}

// 4 x 64: ok
CASE(blocks_swap_tiles, PAIRS) { swap_tiles(x, true, true, true); }

// 4 x 64: race: uses the shared memory of block 1, which may not have started
CASE(a_visit_comes_too_early, PAIRS) { swap_tiles(x, false, true, true); }

// 4 x 64: race: with no cluster.sync() or mbarrier between
CASE(a_tile_is_overwritten_too_early, PAIRS) { swap_tiles(x, true, false, true); }

// 4 x 64: race: which may have exited
CASE(a_block_leaves_too_early, PAIRS) { swap_tiles(x, true, true, false); }

// 2 x 32: race: thread 0 of block 0 uses the shared memory of block 1, which may have exited
CASE(a_block_only_happens_to_stay, PAIRS) {
  __shared__ int cell;
  cg::this_cluster().sync();
  if (RANK == 0 && T == 0) *in(1, &cell) = x[1];
}

// 2 x 32: fault: its cluster has only 2
CASE(a_rank_past_the_last, PAIRS) {
  __shared__ int cell;
  cg::this_cluster().sync();
  *in(x[2], &cell) = 1;
}

// 2 x 32: fault: `tile[32]`, which is out of bounds
CASE(a_peers_array_has_bounds, PAIRS) {
  __shared__ int tile[32];
  cg::this_cluster().sync();
  in(!RANK, tile)[x[T] + 1] = 1;
  cg::this_cluster().sync();
}

// 8 x 64: ok
CASE(a_histogram_spans_the_cluster, __cluster_dims__(4)) {
  __shared__ int bins[4];
  if (T < 4) bins[T] = 0;
  cg::this_cluster().sync();
  atomicAdd(in(x[T] % 16 / 4, bins) + x[T] % 4, 1);
  cg::this_cluster().sync();
  EXPECT(bins[T % 4] == 16);
}

// 4 x 64: ok
CASE(the_barrier_orders_global_memory_and_forgets_who_has_left, PAIRS) {
  if (T >= 40) return;
  z[blockIdx.x * 40 + T] = x[T];
  auto token = cg::this_cluster().barrier_arrive();
  cg::this_cluster().barrier_wait(static_cast<decltype(token) &&>(token));
  EXPECT(z[(blockIdx.x ^ 1) * 40 + 39 - T] == 39 - T);
}

// 2 x 64: timeout: is in a deadlock
CASE(a_warp_waits_at_the_wrong_barrier, PAIRS) {
  T < 32 || RANK ? cg::this_cluster().sync() : __syncthreads();
}

// 4 x 32: ok
CASE(stores_signal_a_peer, PAIRS) {
  __shared__ int tile[32];
  __shared__ long long full;
  set_up(&full, 1);
  if (T == 0) expect(&full, sizeof tile);
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
               ::"r"(far(tile + T, !RANK)), "r"(x[T] + RANK), "r"(far(&full, !RANK)));
  wait(&full, 0);
  EXPECT(tile[31 - T] == 31 - T + !RANK);
}

// 2 x 32: unsupported: does not support `red.async
CASE(a_sum_that_signals_is_refused, PAIRS) {
  __shared__ long long sum, full;
  asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], 1, [%1];"
               ::"r"(far(&sum, !RANK)), "r"(far(&full, !RANK)));
}

// Block 0 fetches each tile for both, once `readers` warps have said that they are done.
__device__ void share_tiles(const int *x, int readers) {
  __shared__ alignas(16) int tile[32];
  __shared__ long long full, empty;
  set_up(&full, 1);
  set_up(&empty, readers);
  for (int round = 0; round < 3; round++) {
    if (T == 0) expect(&full, sizeof tile);
    if (T == 0 && RANK == 0) {
      if (round) wait(&empty, (round - 1) % 2);
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                   " [%0], [%1], 128, [%2], 3;" ::"r"(near(tile)), "l"(x + 32 * round), "r"(near(&full)) : "memory");
    }
    wait(&full, round % 2);
    EXPECT(tile[T] == 32 * round + T);
    __syncwarp();
    if (T == 0 && RANK < readers)
      asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(far(&empty, 0)) : "memory");
  }
}

// 4 x 32: ok
CASE(a_copy_reaches_both_blocks, PAIRS) { share_tiles(x, 2); }

// 4 x 32: race: race on shared `tile[0]`
CASE(a_copy_does_not_wait_for_the_peer, PAIRS) { share_tiles(x, 1); }

// 2 x 32: ok
CASE(a_tile_is_copied_to_a_peer, PAIRS) {
  __shared__ alignas(16) int mine[32], theirs[32];
  __shared__ long long full;
  mine[T] = x[T] + RANK;
  set_up(&full, 1);
  if (T == 0) {
    expect(&full, sizeof mine);
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];"
                 ::"r"(far(theirs, !RANK)), "r"(near(mine)), "r"(far(&full, !RANK)) : "memory");
  }
  wait(&full, 0);
  EXPECT(theirs[T] == T + !RANK);
  cg::this_cluster().sync();
}

__device__ void add_in_bulk(const int *x, int *to) {
  __shared__ alignas(16) float tile[32];
  tile[T] = x[T];
  cg::this_cluster().sync();
  if (T == 0)
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 128;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(to), "r"(near(tile)) : "memory");
  cg::this_cluster().sync();
}

// 2 x 32: ok
CASE(blocks_add_their_tiles_in_bulk, PAIRS) {
  if (RANK) ((float *)z)[T] = 0.5f;
  add_in_bulk(x, z);
  EXPECT(((float *)z)[T] == 2 * T + 0.5f);
}

// 2 x 32: wrong: depends on uninitialised `y`
CASE(a_bulk_sum_needs_a_start, PAIRS) { add_in_bulk(x, y); }
