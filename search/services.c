#include "search/services.h"

#include <stdlib.h>

typedef struct {
  Services base;
  Pool *pool;
  Llm *llm;
} RealServices;

static void ask(Services *services, const LlmRequest *request, Waiter *waiter) {
  llm_submit(((RealServices *)services)->llm, request, waiter);
}

static void judge(Services *services, const Job *job, bool new_process, Waiter *waiter) {
  pool_submit(((RealServices *)services)->pool, job, new_process, waiter);
}

static void cancel(Services *services, Waiter *waiter) {
  RealServices *real = (RealServices *)services;
  LlmReply reply;
  if (llm_cancel(&reply, real->llm, waiter)) waiter->on_reply(waiter, &reply);
  pool_cancel(real->pool, waiter);
}

// True if there was any.
static bool hand_out_results(RealServices *real, Arena *arena) {
  bool any = false;
  for (JobResult result; pool_collect(&result, arena, real->pool); any = true) {
    Waiter *waiter = result.tag;
    waiter->on_result(waiter, &result);
  }
  return any;
}

static void hand_out_replies(RealServices *real, Arena *arena) {
  for (LlmReply reply; llm_collect(&reply, arena, real->llm);) {
    Waiter *waiter = reply.tag;
    waiter->on_reply(waiter, &reply);
  }
}

// After Ctrl-C the replies that were paid for are still handed out. Results are not: the signal
// may have reached the runners too.
static bool wait_for_answers(Services *services, double deadline, Error *err) {
  RealServices *real = (RealServices *)services;
  SCOPED Arena arena = {0};
  struct pollfd fds[POOL_MAX_RUNNERS];
  if (hand_out_results(real, &arena)) deadline = 0;
  size_t count = pool_watch(fds, &deadline, real->pool);
  bool ok = llm_wait(real->llm, fds, count, deadline, err);
  hand_out_replies(real, &arena);
  if (ok) hand_out_results(real, &arena);
  services->capacity = real->pool->capacity;
  return ok;
}

Services *services_open(Pool *pool, NoticeFunction *notice, void *context, Error *err) {
  static const ServiceOps ops = {ask, judge, cancel, wait_for_answers};
  Llm *llm = llm_open(notice, context, err);
  if (!llm) return NULL;
  RealServices *real = must_allocate(malloc(sizeof *real));
  *real = (RealServices){{&ops, pool->device, pool->capacity}, pool, llm};
  return &real->base;
}

void services_close(Services *services) {
  RealServices *real = (RealServices *)services;
  if (!real) return;
  llm_close(real->llm);
  free(real);
}
