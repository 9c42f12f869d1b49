#include "eval/device/sim/exec/grid.h"

#include <pthread.h>

#include "base/thread_pool.h"
#include "eval/device/sim/exec/atomic.h"
#include "eval/device/sim/exec/collect.h"
#include "eval/device/sim/exec/footprint.h"
#include "eval/device/sim/exec/launch.h"

// In warp instructions: what runs before other cores are worth starting, and the least in a batch.
enum { WARM_UP = 1 << 16, BATCH_WORK = 1 << 14, MOST_BATCHES = 512, FEW_BLOCKS = 32 };

typedef struct GridRun GridRun;

typedef struct {
  GridRun *grid;
  Launch *launch;
  uint64_t batch; // that it is running
  SimGpu gpu;     // these three are its own, unless it is alone
  Session session;
  Finding finding;
} GridWorker;

struct GridRun {
  Launch *launch;
  pthread_t caller;
  uint64_t blocks, warps_before; // the second of the run's earlier launches
  bool backward;
  uint64_t first, batch_size, batch_count; // of the blocks after the warm-up
  GridWorker *workers;
  size_t worker_count;

  pthread_mutex_t lock; // guards the rest, and each worker's `batch`
  pthread_cond_t advanced;
  uint64_t next, end;       // the batches that are yet to start
  uint64_t *costs;          // of each batch that has ended, plus one
  uint64_t ended, executed; // the batches that have ended with all before them, and the cost so far
  const Session *stopped;   // that which ended the launch early, at batch `end`
};

static uint64_t warps_in(const GridRun *grid, uint64_t blocks) {
  return grid->warps_before +
         MIN(blocks, grid->blocks) * grid->launch->warp_count * grid->launch->cluster_size;
}

static bool keeps_pace(const GridRun *grid, uint64_t executed, uint64_t blocks) {
  double pace = grid->launch->session->pace;
  return !pace || (double)executed <= pace * (double)warps_in(grid, blocks);
}

static bool run_blocks(const GridRun *grid, Launch *launch, uint64_t first, uint64_t count) {
  for (uint64_t i = first; i < MIN(first + count, grid->blocks); i++) {
    launch->session->started_warps = warps_in(grid, i + 1);
    if (!launch_block(launch, grid->backward ? grid->blocks - 1 - i : i, NULL)) return false;
  }
  return true;
}

static bool warm_up(GridRun *grid) {
  Session *session = grid->launch->session;
  uint64_t start = session->executed;
  while (grid->first < grid->blocks && session->executed - start < WARM_UP) {
    if (!run_blocks(grid, grid->launch, grid->first++, 1)) return false;
    if (!keeps_pace(grid, session->executed, grid->first)) return session->cut_short = true, false;
  }
  launch_number_buffers(grid->launch);
  uint64_t left = grid->blocks - grid->first;
  grid->batch_size =
      MAX(left / MOST_BATCHES, grid->first * BATCH_WORK / MAX(session->executed - start, 1)) + 1;
  grid->end = grid->batch_count = (left + grid->batch_size - 1) / grid->batch_size;
  grid->executed = session->executed;
  return true;
}

static size_t count_workers(const GridRun *grid, int cores) {
  Launch *launch = grid->launch;
  if (cores <= 1 || launch->code->depends_on_order || launch->setup.cooperative ||
      launch_is_waiting(launch))
    return 1;
  for (const LaunchBuffer *buffer = launch->buffers;
       buffer < launch->buffers + launch->buffer_count; buffer++)
    if (buffer->region->pages_unready || (buffer->uses & USE_ATOMIC && buffer->uses != USE_ATOMIC))
      return 1;
  uint64_t fitting = launch->session->memory_limit / 2 / MAX(launch->memory_taken, 1);
  return MAX(MIN(MIN((uint64_t)cores, grid->batch_count), fitting), 1);
}

// The lock must be held. The earliest batch that stops the launch is the one that counts.
static void stop_at(GridRun *grid, uint64_t batch, const Session *session) {
  if (batch >= grid->end) return;
  grid->end = batch;
  grid->stopped = session;
  pthread_cond_broadcast(&grid->advanced);
}

// False if the launch has been stopped at an earlier batch.
static bool await_turn(void *context) {
  GridWorker *worker = context;
  GridRun *grid = worker->grid;
  pthread_mutex_lock(&grid->lock);
  while (grid->ended < worker->batch && worker->batch < grid->end)
    pthread_cond_wait(&grid->advanced, &grid->lock);
  bool goes_on = worker->batch < grid->end;
  pthread_mutex_unlock(&grid->lock);
  return goes_on;
}

static bool is_wanted(void *context, double done) {
  GridWorker *worker = context;
  GridRun *grid = worker->grid;
  const Session *session = grid->launch->session;
  bool goes_on = !session->progress || !pthread_equal(pthread_self(), grid->caller) ||
                 session->progress(session->context, done);
  pthread_mutex_lock(&grid->lock);
  if (!goes_on) stop_at(grid, 0, NULL);
  goes_on = worker->batch < grid->end;
  pthread_mutex_unlock(&grid->lock);
  return goes_on;
}

static void start_worker(GridWorker *worker, GridRun *grid) {
  Launch *first = grid->launch;
  const SimGpu *gpu = first->session->gpu;
  *worker = (GridWorker){grid, .launch = first};
  if (grid->worker_count == 1) return;
  worker->gpu = (SimGpu){gpu->model, gpu->lanes, .space = gpu->space};
  worker->session = *first->session;
  worker->session.gpu = &worker->gpu;
  worker->session.finding = &worker->finding;
  worker->session.memory_limit /= grid->worker_count;
  worker->session.progress = is_wanted;
  worker->session.await_turn = await_turn;
  worker->session.context = worker;
  worker->launch = launch_fork(first, &worker->session);
}

// The lock must be held. A run that is off its pace stops with no session to blame.
static void end_batch(GridRun *grid, uint64_t batch, uint64_t cost) {
  grid->costs[batch] = cost + 1;
  while (grid->ended < grid->end && grid->costs[grid->ended]) {
    grid->executed += grid->costs[grid->ended] - 1;
    if (keeps_pace(grid, grid->executed, grid->first + (grid->ended + 1) * grid->batch_size))
      grid->ended++;
    else
      stop_at(grid, grid->ended, NULL);
  }
  pthread_cond_broadcast(&grid->advanced);
}

static bool run_batch(const GridWorker *worker) {
  const GridRun *grid = worker->grid;
  Launch *launch = worker->launch;
  if (!run_blocks(grid, launch, grid->first + worker->batch * grid->batch_size, grid->batch_size))
    return false;
  if (launch == grid->launch) return true;
  launch->session->needs_one_core |= launch_is_waiting(launch);
  return !launch->session->needs_one_core && atomics_commit(launch);
}

static bool work(void *context, size_t task) {
  GridRun *grid = context;
  GridWorker *worker = &grid->workers[task];
  const Session *session = worker->launch->session;
  pthread_mutex_lock(&grid->lock);
  while (grid->next < grid->end) {
    uint64_t start = session->executed;
    worker->batch = grid->next++;
    pthread_mutex_unlock(&grid->lock);
    bool ended = run_batch(worker);
    pthread_mutex_lock(&grid->lock);
    if (ended)
      end_batch(grid, worker->batch, session->executed - start);
    else
      stop_at(grid, worker->batch, session);
  }
  pthread_mutex_unlock(&grid->lock);
  return true;
}

// Brings what the workers found into the run's session.
static void conclude(const GridRun *grid, Arena *scratch) {
  Session *session = grid->launch->session;
  const Session *stopped = grid->stopped;
  session->cut_short |= grid->end < grid->batch_count && (!stopped || stopped->cut_short);
  if (grid->worker_count == 1 || session->cut_short) return;
  Launch **launches = NEW(scratch, Launch *, grid->worker_count);
  for (size_t i = 0; i < grid->worker_count; i++) launches[i] = grid->workers[i].launch;
  session->needs_one_core =
      (stopped && stopped->needs_one_core) || footprints_overlap(launches, grid->worker_count);
  if (stopped && !session->needs_one_core) *session->finding = *stopped->finding;
  session->executed = session->latest_end = grid->executed;
  session->started_warps = warps_in(grid, grid->blocks);
}

// Kernels may count on an earlier block being resident, so only a grid that fits can run backward.
bool grid_run(LaunchUsage *usage, Arena *arena, Launch *launch, int cores) {
  Session *session = launch->session;
  GridRun grid = {launch,
                  pthread_self(),
                  setup_clusters(&launch->setup),
                  session->started_warps,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .advanced = PTHREAD_COND_INITIALIZER};
  grid.backward = session->backward && grid.blocks <= MIN(launch->capacity, FEW_BLOCKS);
  if (!warm_up(&grid)) return false;
  SCOPED Arena scratch = {0};
  grid.costs = NEW(&scratch, uint64_t, grid.batch_count);
  grid.worker_count = count_workers(&grid, cores);
  grid.workers = NEW(&scratch, GridWorker, grid.worker_count);
  for (size_t i = 0; i < grid.worker_count; i++) start_worker(&grid.workers[i], &grid);
  thread_pool_run(&(Tasks){grid.worker_count, work, .context = &grid}, (int)grid.worker_count);
  conclude(&grid, &scratch);
  bool ended = grid.end == grid.batch_count && !session->needs_one_core && launch_finish(launch);
  if (ended) launch_collect(usage, arena, launch, 1);
  for (size_t i = 0; grid.worker_count > 1 && i < grid.worker_count; i++) {
    if (ended) launch_collect(usage, arena, grid.workers[i].launch, 1);
    launch_close(grid.workers[i].launch);
    gpu_free_caches(&grid.workers[i].gpu);
  }
  return ended;
}
