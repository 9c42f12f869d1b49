#include "search/loop/requests.h"

#include <math.h>
#include <string.h>

#include "search/journal/journal.h"
#include "search/llm/reply.h"
#include "search/operators/notes.h"

// A limit on the cost may shorten a reply, but not below this.
enum { LEAST_REPLY_TOKENS = 512 };

enum { FULLER_PROMPT_PERIOD = 8 };

typedef struct {
  WorkItem item;
  RequestSpec spec;
  const Candidate *reviewed; // or NULL
  Trim trim;
  Prompt prompt;
  Attempts attempts;
  bool sent;
  double held_dollars;
} PendingRequest;

static Budget own_budget(const Run *run) {
  Budget own = {.max_replies = config_budget(&run->config),
                .max_dollars = run->config.max_cost,
                .replies = run->history->spent.replies,
                .dollars = run->history->spent.dollars};
  for (const WorkItem *item = run->work[WORK_REQUEST]; item; item = item->next) {
    own.held_replies += ((const PendingRequest *)item)->sent;
    own.held_dollars += ((const PendingRequest *)item)->held_dollars;
  }
  return own;
}

static void reserve_budget(PendingRequest *pending, bool sent, double dollars) {
  Run *run = pending->item.run;
  Budget *shared = run->config.shared;
  if (shared) {
    shared->held_replies += sent - pending->sent;
    shared->held_dollars += dollars - pending->held_dollars;
    if (!shared->held_replies) shared->held_dollars = 0; // rounding must not pile up
  }
  pending->sent = sent;
  pending->held_dollars = dollars;
  journal_reserve(run->history, own_budget(run).held_dollars);
}

// A batch's total holds this sum already, since history_open counts it as spent.
void requests_charge_lost(Run *run) {
  double dollars = run->history->reserved_dollars;
  if (dollars == 0) return;
  run_notice(run,
             "requests were in flight when the run was killed, so the $%.2f that was set aside for "
             "them counts as spent",
             dollars);
  journal_charge(run->history, NULL, (TokenUsage){0}, dollars);
  journal_reserve(run->history, 0);
}

static ReplyStreak *streak_of(const PendingRequest *pending) {
  Run *run = pending->item.run;
  return &run->streaks[pending->reviewed ? MAX_MODELS : pending->spec.model - run->config.models];
}

// What is left of the run's budget and the shared one, whichever is less.
typedef struct {
  int64_t replies;
  double dollars;
  bool may_grow; // requests in flight hold more than they will cost
} BudgetLeft;

static BudgetLeft budget_left(const Run *run) {
  Budget own = own_budget(run);
  const Budget *budgets[] = {&own, run->config.shared};
  BudgetLeft left = {INT64_MAX, INFINITY, false};
  for (size_t i = 0; i < COUNT(budgets) && budgets[i]; i++) {
    const Budget *a = budgets[i];
    left.replies = MIN(left.replies, a->max_replies - a->replies - a->held_replies);
    left.dollars = fmin(left.dollars, a->max_dollars - a->dollars - a->held_dollars);
    left.may_grow |= a->held_replies && isfinite(a->max_dollars);
  }
  return left;
}

static bool write_prompt(PendingRequest *pending) {
  Run *run = pending->item.run;
  Arena *arena = &pending->item.arena;
  Lineage *lineage = &pending->spec.lineage;
  if (pending->trim >= TRIM_EXTRAS) pending->spec.revise_guidance = false;
  if (pending->trim == TRIM_PARENTS)
    *lineage = (Lineage){ORIGIN_WRITE, .island = lineage->island, .guidance = lineage->guidance};
  Error err;
  bool ok = pending->reviewed ? prompt_review(&pending->prompt, arena, &run->prompter,
                                              pending->reviewed, pending->trim, &err)
                              : prompt_request(&pending->prompt, arena, &run->prompter,
                                               &pending->spec, pending->trim, &err);
  return ok || run_fail(run, &err);
}

typedef enum { SEND_DONE, SEND_SKIPPED, SEND_NEVER } Sending;

// A request holds the most that it can cost until its reply is in. That is never taken to be less
// than the model's costliest reply so far, in case the server counts more tokens than were sent.
static Sending try_to_send(PendingRequest *pending) {
  Run *run = pending->item.run;
  if (!write_prompt(pending)) return SEND_SKIPPED;
  const Model *model = pending->spec.model;
  LlmRequest request = {.model = model,
                        .prefix = pending->prompt.system,
                        .messages = &(Message){ROLE_USER, pending->prompt.user},
                        .message_count = 1,
                        .temperature = run->config.temperature,
                        .max_tokens = streak_of(pending)->max_tokens,
                        .attempts = pending->attempts};
  BudgetLeft left = budget_left(run);
  double most_dollars = population_model(&run->history->population, model->name).most_dollars;
  if (fmax(request_worst_cost(&request), most_dollars) > left.dollars) {
    if (left.may_grow) return SEND_SKIPPED;
    request.max_tokens = request_affordable_tokens(&request, left.dollars);
    if (request.max_tokens < LEAST_REPLY_TOKENS || most_dollars > left.dollars) return SEND_NEVER;
  }
  reserve_budget(pending, true, fmax(request_worst_cost(&request), most_dollars));
  run->services->ops->ask(run->services, &request, &pending->item.waiter);
  return SEND_DONE;
}

static Sending send_or_end(PendingRequest *pending) {
  Sending sending = try_to_send(pending);
  if (sending != SEND_DONE) work_end(&pending->item);
  return sending;
}

static const char *revised_guidance(PendingRequest *pending, const char *revision) {
  Run *run = pending->item.run;
  if (!revision || !pending->spec.revise_guidance) return NULL;
  const Guidance *version =
      run->history->population.guidebook.all.items[pending->spec.lineage.guidance];
  Error err;
  const char *text = history_guidance(&pending->item.arena, run->history, version, &err);
  if (!text) run_fail(run, &err);
  return text ? guidance_revise(&pending->item.arena, text, revision) : NULL;
}

static ReplyKernel find_kernel(PendingRequest *pending, const LlmReply *reply) {
  Run *run = pending->item.run;
  if (reply->refusal)
    return (ReplyKernel){
        .failure = text_format(&pending->item.arena, "the model refused: %s", reply->refusal)};
  const Candidate *parent = pending->reviewed ? NULL : pending->spec.lineage.parents[0];
  Error err;
  const char *source =
      parent ? history_source(&pending->item.arena, run->history, parent, &err) : NULL;
  if (parent && !source) run_fail(run, &err);
  return reply_kernel(&pending->item.arena, reply->text, reply->cut_off, source);
}

// A reply that drops the plan it was given has followed one of its own.
static void forget_dropped_plan(Lineage *lineage, const PlanNotes *notes) {
  for (size_t i = 0; i < notes->drop.count; i++)
    if (notes->drop.items[i] == lineage->plan) lineage->plan = 0;
}

// The replies that were paid for are judged first, unless their verdicts may need a review.
static void stop_asking(Run *run, const Error *err) {
  if (run->failed) return;
  run_fail(run, err);
  run->draining = !run->config.reviewer;
}

static void follow_streak(PendingRequest *pending, const LlmReply *reply, bool usable) {
  Run *run = pending->item.run;
  const Model *model = pending->spec.model;
  ReplyStreak *streak = streak_of(pending);
  int max_tokens = streak->max_tokens;
  Error err;
  if (!streak_add(streak, model, reply, usable, &err)) stop_asking(run, &err);
  if (streak->max_tokens != max_tokens)
    run_notice(run, "a reply of %s was cut off at %d tokens, so its next may have %d", model->name,
               reply->max_tokens, streak->max_tokens);
  if (pending->reviewed && !usable)
    run_notice(run, "candidate %d goes unreviewed: %s", pending->reviewed->id,
               reply->refusal ? "the reviewer refused" : "the review was cut off");
}

// A review makes a candidate only if it brings a whole kernel of its own.
static void record_reply(PendingRequest *pending, const LlmReply *reply) {
  Run *run = pending->item.run;
  ReplyKernel kernel = find_kernel(pending, reply);
  Notes notes = notes_read(&pending->item.arena, reply->text);
  forget_dropped_plan(&pending->spec.lineage, &notes.plans);
  bool is_candidate = !pending->reviewed || (kernel.source && strstr(kernel.source, "@launch"));
  ReplyEvent event = {.model = pending->spec.model->name,
                      .effort = pending->spec.model->effort,
                      .refusal = reply->refusal,
                      .system = pending->prompt.system,
                      .prompt = pending->prompt.user,
                      .text = reply->text,
                      .trim = (int)pending->trim,
                      .usage = reply->usage,
                      .dollars = reply->dollars,
                      .priced = pending->spec.model->priced || reply->dollars > 0,
                      .lineage = is_candidate ? &pending->spec.lineage : NULL,
                      .source = kernel.source,
                      .failure = kernel.source ? NULL : kernel.failure,
                      .objection = notes.objection,
                      .guidance = revised_guidance(pending, notes.guidance),
                      .reviewed = pending->reviewed};
  if (config_uses(&run->config, MECHANISM_PLANS)) event.plans = notes.plans;
  journal_reply(run->history, &event);
  follow_streak(pending, reply,
                kernel.source || notes.objection || !(reply->cut_off || reply->refusal));
}

static void account_for(PendingRequest *pending, const LlmReply *reply) {
  Run *run = pending->item.run;
  bool replied = reply->outcome == LLM_REPLIED;
  reserve_budget(pending, false, 0);
  if (run->config.shared) {
    run->config.shared->replies += replied;
    run->config.shared->dollars += reply->dollars;
  }
  if (replied && reply->usage_guessed && !run->told_guessed_usage) {
    run->told_guessed_usage = true;
    run_notice(run, "%s does not say how many tokens it used, so they and the cost are estimated",
               pending->spec.model->name);
  }
  if (replied)
    record_reply(pending, reply);
  else if (reply->dollars > 0)
    journal_charge(run->history, pending->spec.model->name, reply->usage, reply->dollars);
}

static void on_reply(Waiter *waiter, const LlmReply *reply) {
  PendingRequest *pending = (PendingRequest *)waiter;
  Run *run = pending->item.run;
  account_for(pending, reply);
  if (reply->outcome == LLM_CANCELLED) return;
  if (reply->outcome == LLM_BROKEN && !run->failed) {
    pending->attempts = reply->attempts;
    send_or_end(pending);
    return;
  }
  if (reply->outcome == LLM_TOO_LONG && !run->failed && pending->trim + 1 < TRIM_COUNT) {
    run_notice(run, "the prompt is too long for %s; sending a shorter one",
               pending->spec.model->name);
    pending->trim++;
    send_or_end(pending);
    return;
  }
  if (reply->outcome != LLM_REPLIED) stop_asking(run, &reply->error);
  work_end(&pending->item);
}

// A prompt starts as short as the model last needed, but never with its parent left out, since one
// long parent may have been the cause. Now and then it starts longer: a refusal costs nothing.
static PendingRequest *begin_request(Run *run, RequestSpec spec) {
  PendingRequest *pending =
      work_begin(run, WORK_REQUEST, sizeof *pending, (Waiter){.on_reply = on_reply});
  int trim = population_model(&run->history->population, spec.model->name).trim;
  if (run->history->spent.replies % FULLER_PROMPT_PERIOD == 0) trim--;
  pending->spec = spec;
  pending->trim = MAX(TRIM_NOTHING, MIN(trim, TRIM_TO_CORE));
  return pending;
}

static Sending request_kernel(Run *run) {
  const Candidate *broken[2 * MAX_JOBS];
  RequestSlot slot = {run->history->seed, run->history->spent.replies, run->history->spent.replies,
                      .repairing.items = broken};
  for (const WorkItem *item = run->work[WORK_REQUEST]; item; item = item->next, slot.number++) {
    const Lineage *lineage = &((const PendingRequest *)item)->spec.lineage;
    if (lineage->origin == ORIGIN_REPAIR) broken[slot.repairing.count++] = lineage->parents[0];
  }
  return send_or_end(
      begin_request(run, select_request(&run->history->population, &run->config, &slot)));
}

// A new best takes seconds to confirm, and a request sent meanwhile would build on the old one. A
// review takes too long to wait for.
static bool best_is_about_to_change(const Run *run, Backlog backlog) {
  for (const WorkItem *item = run->work[WORK_REQUEST]; item; item = item->next)
    if (((const PendingRequest *)item)->reviewed) return false;
  return !run->config.samples && backlog.has_contender;
}

// Tuning must keep up, but does not delay the first request, which finds a wrong key.
static bool has_free_job(const Run *run, Backlog backlog, int busy) {
  const History *history = run->history;
  int jobs = config_jobs(&run->config);
  bool tuning_lags = config_uses(&run->config, MECHANISM_TUNING) && history->spent.replies &&
                     history->untuned.count >= (size_t)jobs;
  return work_count(run, WORK_REQUEST) < jobs && busy < config_open_replies(&run->config) &&
         !tuning_lags && !backlog.blocks_requests && !best_is_about_to_change(run, backlog);
}

StopReason requests_advance(Run *run, Backlog backlog) {
  if (!config_budget(&run->config)) return run->config.model_count ? STOP_BUDGET : STOP_TUNED;
  for (;;) {
    int busy = work_count(run, WORK_REQUEST) + backlog.count;
    // Each kernel on its way may need a reply for its review.
    if (budget_left(run).replies <= (run->config.reviewer ? busy + 1 : 0)) return STOP_BUDGET;
    if (!has_free_job(run, backlog, busy)) return STOP_NONE;
    Sending sending = request_kernel(run);
    if (sending != SEND_DONE) return sending == SEND_NEVER ? STOP_COST : STOP_NONE;
  }
}

bool requests_review(Run *run, const Candidate *candidate) {
  if (!run->config.reviewer || !candidate->by_model || candidate->reviewed) return false;
  for (const WorkItem *item = run->work[WORK_REQUEST]; item; item = item->next)
    if (((const PendingRequest *)item)->reviewed == candidate) return true;
  if (budget_left(run).replies > 0) {
    Lineage lineage = {ORIGIN_REWRITE,
                       {candidate},
                       .island = candidate->island,
                       .guidance = run->history->population.guidebook.base->id};
    PendingRequest *pending =
        begin_request(run, (RequestSpec){.lineage = lineage, .model = run->config.reviewer});
    pending->reviewed = candidate;
    if (send_or_end(pending) != SEND_NEVER) return true;
  }
  run_notice(run, "candidate %d goes unreviewed: nothing is left to pay for it", candidate->id);
  return false;
}

void requests_cancel(Run *run) {
  for (WorkItem *item; (item = run->work[WORK_REQUEST]);) {
    run->services->ops->cancel(run->services, &item->waiter);
    reserve_budget((PendingRequest *)item, false, 0);
    work_end(item);
  }
}
