#include "base/thread_pool.h"

#include <pthread.h>

#include "base/arena.h"

enum { MOST_THREADS = 64 };

typedef struct {
  const Tasks *tasks;
  pthread_mutex_t lock; // guards the rest
  pthread_cond_t freed;
  bool *running;
  size_t next, end; // the tasks that are yet to start
} ThreadPool;

// It is called, and returns, with the lock held.
static void run_next(ThreadPool *pool) {
  size_t task = pool->next++;
  pool->running[task] = true;
  pthread_mutex_unlock(&pool->lock);
  bool goes_on = pool->tasks->run(pool->tasks->context, task);
  pthread_mutex_lock(&pool->lock);
  pool->running[task] = false;
  if (!goes_on) pool->end = MIN(pool->end, task);
  pthread_cond_broadcast(&pool->freed);
}

static void *work(void *object) {
  ThreadPool *pool = object;
  pthread_mutex_lock(&pool->lock);
  while (pool->next < pool->end)
    if (pool->tasks->must_wait &&
        pool->tasks->must_wait(pool->tasks->context, pool->next, pool->running))
      pthread_cond_wait(&pool->freed, &pool->lock);
    else
      run_next(pool);
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

// A thread that cannot be had only makes the work slower.
size_t thread_pool_run(const Tasks *tasks, int threads) {
  SCOPED Arena arena = {0};
  ThreadPool pool = {tasks, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                     NEW(&arena, bool, tasks->count), .end = tasks->count};
  pthread_t ids[MOST_THREADS];
  size_t count = 0, wanted = MIN(MIN((size_t)threads, tasks->count), MOST_THREADS);
  while (count + 1 < wanted && !pthread_create(&ids[count], NULL, work, &pool)) count++;
  work(&pool);
  while (count) pthread_join(ids[--count], NULL);
  return pool.end;
}
