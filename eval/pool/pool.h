// pool.h: what judges kernels, as an event loop sees it: sandboxed processes on this machine, or
// the workers of a queue.
//
//   pool_submit(pool, &job, false, tag);
//   loop: poll what pool_watch gives, then `while (pool_collect(&result, arena, pool)) …`
#pragma once

#include <poll.h>

#include "eval/judge/job.h"

enum { POOL_MAX_RUNNERS = 64 };

typedef struct Pool Pool;
typedef VEC(Pool *) Pools;

// Gets each line about a rate limit or an outage.
typedef void NoticeFunction(void *context, const char *text);

typedef struct {
  const char *device; // "auto", "cuda[:N,…|:all]" or "sim[:CHIP]"
  int runners;        // the most jobs at once; 0 for one a core. Each GPU has one runner.
  bool all_gpus;      // `auto` takes every GPU, not only the first
  bool no_screen;     // on a GPU, do not run candidates through the simulator first
  bool unconfined;    // go on even where files cannot be confined
  const char *cache;  // "warm" times a GPU's kernels with their tensors in the L2; NULL is "cold"
  int clock_mhz;      // at which a GPU's SMs are held; 0 leaves them alone
  Texts includes;     // folders of headers that kernels may include
  const char *python; // for a problem's .py files; NULL for the active one
  double verify_seconds; // for the jobs that name none
} PoolConfig;

// Ends every process at once, and drops the jobs that are not finished.
void pool_close(Pool *pool);

// Copies the job. Jobs start in order. `new_process` asks for a process that has run no other
// kernel.
void pool_submit(Pool *pool, const Job *job, bool new_process, void *tag);

// Drops the jobs with this tag. One that is running ends unseen, and one that waits never starts.
void pool_cancel(Pool *pool, const void *tag);

// Fills up to POOL_MAX_RUNNERS entries and returns their number. Lowers `*deadline` (of clock_now)
// to when pool_collect must be called even if none of them is ready.
size_t pool_watch(struct pollfd *out, double *deadline, const Pool *pool);

typedef struct {
  void *tag;
  bool failed;   // the tool or the problem failed, as `error` says, and there is no evaluation
  bool given_up; // it has failed, and another try would only cost more workers
  Error error;
  Evaluation evaluation;
  Attachments dump;
} JobResult;

// Does what can be done without waiting. True if a job is finished; its result is in the arena.
bool pool_collect(JobResult *out, Arena *arena, Pool *pool);

// Waits for a job to finish, for callers with no loop of their own. False on Ctrl-C.
bool pool_wait(JobResult *out, Arena *arena, Pool *pool, Error *err);

// Waits for a job of any of the pools.
bool pools_wait(JobResult *out, Arena *arena, Pools pools, Error *err);

// What each sort of pool provides; its own struct begins with a Pool. Each member does the work of
// the function of that name above.
typedef struct {
  void (*submit)(Pool *pool, const Job *job, bool new_process, void *tag);
  size_t (*watch)(struct pollfd *out, double *deadline, const Pool *pool);
  bool (*collect)(JobResult *out, Arena *arena, Pool *pool);
  void (*close)(Pool *pool);                   // frees all but the pool's arena
  void (*cancel)(Pool *pool, const void *tag); // lowers `pending`
} PoolOps;

struct Pool {
  const PoolOps *ops;
  Arena arena;
  DeviceInfo device; // of several GPUs, which are all of one model, the first
  Texts notices;  // to tell the user once: what `auto` took and why, and each missing layer of the
                  // sandbox
  int capacity;   // how many jobs run at once; with a queue, pool_collect keeps it up to date
  size_t pending; // jobs submitted, and neither collected nor cancelled
  double verify_seconds;
  // If not NULL, pool_collect tells it how far a long step of a job on this machine has got.
  void (*on_progress)(void *context, const void *tag, const char *step, double done);
  void *context;
};

// A zeroed struct of `size` bytes that begins with the pool, and lives in its arena.
void *pool_new(const PoolOps *ops, size_t size);

PRINTF(2) void pool_add_notice(Pool *pool, const char *format, ...);

// Gives the pool's chip the name that it has with a warm cache. An input error on the simulator.
bool pool_mark_warm(Pool *pool, Error *err);
