// bench_queue [SECONDS [WORKERS[xSLOTS]…]]: the queue's throughput and cost, with a real
// nats-server on loopback and real workers whose device only waits, SECONDS for each job.
//
// The client keeps one job out for each slot, as a search does, so nothing hides a job's way there
// and back. The exit status is 1 if a target is missed.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "eval/pool/nats/client.h"
#include "eval/pool/nats/worker.h"
#include "tests/doubles/queue/cluster.h"

enum { LEAST_ROUNDS = 4, SOURCE_BYTES = 8 * KIB };

#define USUAL_SECONDS 0.1
#define LEAST_WALL_SECONDS 4.0
#define LEAST_SHARE 0.9
#define MOST_COST_MS 5.0

typedef struct {
  double seconds;
  int workers, slots; // the second, of each
  Broker broker;
  VEC(pid_t) pids; // of the workers
  Pool *pool;
  const Problem *problem;
} Trial;

// In seconds.
typedef struct {
  double wall, client, broker, workers;
} Clocks;

static double cpu_time(pid_t pid) {
  clockid_t clock;
  struct timespec time;
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static Clocks read_clocks(const Trial *trial) {
  Clocks clocks = {clock_now(), cpu_time(getpid()), cpu_time(trial->broker.daemon->pid), 0};
  for (size_t i = 0; i < trial->pids.count; i++) clocks.workers += cpu_time(trial->pids.items[i]);
  return clocks;
}

static bool set_up(Trial *trial, Arena *arena, Error *err) {
  trial->problem = problem_load_bundled(arena, "softmax", err);
  if (!trial->problem || !broker_start(&trial->broker, arena, "", err)) return false;
  for (int i = 0; i < trial->workers; i++) {
    Waiting waiting = {text_format(arena, "w%d", i), "sim:waiting", trial->slots, DEFAULT_BEAT,
                       false};
    Daemon *worker = waiting_worker_start(arena, trial->broker.url, waiting, err);
    if (!worker || !daemon_await(worker, WORKER_READY, 1, err)) return false;
    PUSH(arena, trial->pids, worker->pid);
  }
  trial->pool = queue_open(&(QueueConfig){.url = trial->broker.url}, &(PoolConfig){0}, err);
  return trial->pool != NULL;
}

static void submit(const Trial *trial, double seconds) {
  Arena arena = {0};
  Source kernel = {"kernel.cu", text_format(&arena, "WAIT=%g%*s", seconds, SOURCE_BYTES, "")};
  pool_submit(trial->pool, &(Job){JOB_JUDGE, trial->problem, .kernel = kernel}, false, NULL);
  arena_free(&arena);
}

// Each job that ends is replaced.
static bool run_jobs(const Trial *trial, int count, Error *err) {
  for (int done = 0; done < count; done++) {
    Arena arena = {0};
    JobResult result;
    bool ok = pool_wait(&result, &arena, trial->pool, err);
    arena_free(&arena);
    if (!ok) return false;
    if (result.failed) return *err = result.error, false;
    submit(trial, trial->seconds);
  }
  return true;
}

// Two rounds are not counted. In the first, the workers fetch the problem and fall out of step.
static bool measure(bool *met, const Trial *trial, Error *err) {
  int slots = trial->workers * trial->slots;
  int rounds = (int)fmax(LEAST_ROUNDS, LEAST_WALL_SECONDS / trial->seconds), jobs = rounds * slots;
  for (int i = 1; i <= slots; i++) submit(trial, trial->seconds * i / slots);
  if (!run_jobs(trial, 2 * slots, err)) return false;
  Clocks before = read_clocks(trial);
  if (!run_jobs(trial, jobs, err)) return false;
  Clocks after = read_clocks(trial);
  double wall = after.wall - before.wall, share = rounds * trial->seconds / wall;
  double cost_ms = (wall / rounds - trial->seconds) * 1e3, each = 1e3 / jobs;
  printf("%7d %5d %8.1f %8.1f%% %8.2f %11.2f %7.2f %7.2f\n", trial->workers, slots, jobs / wall,
         100 * share, cost_ms, (after.client - before.client) * each,
         (after.broker - before.broker) * each, (after.workers - before.workers) * each);
  fflush(stdout);
  *met &= share >= LEAST_SHARE && cost_ms < MOST_COST_MS;
  return true;
}

static bool read_crew(Trial *trial, const char *word, Error *err) {
  char *end;
  trial->workers = (int)strtol(word, &end, 10);
  trial->slots = *end == 'x' ? (int)strtol(end + 1, &end, 10) : 1;
  return (!*end && trial->seconds >= 0.001 && trial->workers > 0 && trial->slots > 0 &&
          trial->slots <= POOL_MAX_RUNNERS) ||
         FAIL(err, ERROR_INPUT, "usage: bench_queue [SECONDS [WORKERS[xSLOTS]…]]");
}

int main(int argc, char **argv) {
  static char *const usual[] = {"1", "8", "64", NULL};
  double seconds = argc > 1 ? strtod(argv[1], NULL) : USUAL_SECONDS;
  printf("Jobs of %g s. The cost, and each process's CPU time, are in ms a job.\n"
         "workers slots   jobs/s of linear     cost      client  broker  worker\n",
         seconds);
  bool ok = true, met = true;
  Error err;
  for (char *const *count = argc > 2 ? argv + 2 : usual; ok && *count; count++) {
    Arena arena = {0};
    Trial trial = {.seconds = seconds};
    ok = read_crew(&trial, *count, &err) && set_up(&trial, &arena, &err) &&
         measure(&met, &trial, &err);
    pool_close(trial.pool);
    arena_free(&arena);
  }
  if (!ok) fprintf(stderr, "%s\n", err.message);
  return ok ? !met : (int)err.kind;
}
