#include "tests/doubles/services/fake_services.h"

#include "eval/problem/shape.h"

typedef struct FakeErrand {
  Arena arena;
  Waiter *waiter;
  FakeQuestion question; // if it has a prompt
  Job job;
  bool fresh;
  struct FakeErrand *next;
} FakeErrand;

static FakeErrand *add_errand(FakeServices *fake, Waiter *waiter) {
  Arena arena = {0};
  FakeErrand *errand = NEW(&arena, FakeErrand, 1), **link = &fake->errands;
  *errand = (FakeErrand){.arena = arena, .waiter = waiter};
  while (*link) link = &(*link)->next;
  return *link = errand;
}

static void free_errand(FakeErrand *errand) {
  Arena arena = errand->arena;
  arena_free(&arena);
}

static void ask(Services *services, const LlmRequest *request, Waiter *waiter) {
  FakeServices *fake = (FakeServices *)services;
  FakeErrand *errand = add_errand(fake, waiter);
  FakeQuestion *question = &errand->question;
  *question = (FakeQuestion){*request, text_copy(&errand->arena, request->messages[0].text)};
  question->request.prefix = text_copy(&errand->arena, request->prefix);
  Message *message = NEW(&errand->arena, Message, 1);
  *message = (Message){ROLE_USER, question->prompt};
  question->request.messages = message;

  int asks = 0;
  for (errand = fake->errands; errand; errand = errand->next)
    asks += errand->question.prompt != NULL;
  fake->most_asks = MAX(fake->most_asks, asks);
}

static void judge(Services *services, const Job *job, bool fresh, Waiter *waiter) {
  FakeErrand *errand = add_errand((FakeServices *)services, waiter);
  errand->job = *job;
  errand->job.kernel = (Source){text_copy(&errand->arena, job->kernel.name),
                                text_copy(&errand->arena, job->kernel.text)};
  errand->fresh = fresh;
}

static void cancel(Services *services, Waiter *waiter) {
  FakeErrand **link = &((FakeServices *)services)->errands;
  while (*link && (*link)->waiter != waiter) link = &(*link)->next;
  FakeErrand *errand = *link;
  if (!errand) return;
  *link = errand->next;
  free_errand(errand);
}

static FakeErrand *take_errand(FakeServices *fake) {
  FakeErrand **link = &fake->errands;
  while (fake->shuffle && (*link)->next && rng_below(fake->shuffle, 2)) link = &(*link)->next;
  FakeErrand *errand = *link;
  *link = errand->next;
  return errand;
}

static void answer(FakeServices *fake, FakeErrand *errand) {
  if (errand->question.prompt) {
    LlmReply reply = {.text = ""};
    fake->model(&reply, &errand->arena, fake->context, &errand->question);
    errand->waiter->on_reply(errand->waiter, &reply);
  } else {
    JobResult result = {.evaluation =
                            evaluation_begin(errand->job.kernel.name, &fake->services.device)};
    fake->judge(&result, &errand->arena, fake->context, &errand->job, errand->fresh);
    errand->waiter->on_result(errand->waiter, &result);
  }
}

static bool wait_for_answer(Services *services, double deadline UNUSED, Error *err) {
  FakeServices *fake = (FakeServices *)services;
  if (fake->interrupts > 0 && --fake->interrupts == 0)
    return FAIL(err, ERROR_INTERRUPTED, "interrupted");
  if (!fake->errands) return FAIL(err, ERROR_ENVIRONMENT, "waiting with nothing in flight");
  FakeErrand *errand = take_errand(fake);
  answer(fake, errand);
  free_errand(errand);
  return true;
}

void fake_services_init(FakeServices *fake) {
  static const ServiceOps ops = {ask, judge, cancel, wait_for_answer};
  Chip chip = {.name = "Fake H100", .arch = 90, .sm_count = 132, .bandwidth = 3e12};
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    chip.peak_flops[dtype] = dtype_info(dtype)->size <= 2 ? 1e15 : 6e13;
  fake->services = (Services){&ops, {.id = "sim:fake", .chip = chip}, 2};
}

void fake_times(Evaluation *evaluation, Arena *arena, const Problem *problem,
                const double *times_us) {
  for (size_t i = 0; i < problem->workloads.count; i++) {
    const Workload *workload = &problem->workloads.items[i];
    PUSH(arena, evaluation->workloads,
         (WorkloadResult){.axes = shape_free_axes(arena, problem, &workload->shape),
                          .weight = workload->weight,
                          .time_us = times_us[i],
                          .baseline_us = 100,
                          .sol_us = 1});
  }
  evaluation_summarize(evaluation);
}
