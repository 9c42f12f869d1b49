// Sends requests to models within the run's limits, and puts their replies in the journal.
#include <math.h>
#include <string.h>

#include "search/llm/reply.h"
#include "search/loop/run_parts.h"

// A limit on the cost may shorten a reply, but not below this.
enum { LEAST_REPLY_TOKENS = 512 };

enum { FULLER_PROMPT_PERIOD = 8 };

typedef struct {
  Errand errand;
  Brief brief;
  const Candidate *reviewed; // or NULL
  Trim trim;
  Prompt prompt;
  Attempts attempts;
  bool sent;
  double held_dollars;
} Ask;

static Allowance own_allowance(const Run *run) {
  Allowance own = {.max_replies = config_budget(&run->config),
                   .max_dollars = run->config.max_cost,
                   .replies = run->history->spent.replies,
                   .dollars = run->history->spent.dollars};
  for (const Errand *errand = run->errands[ERRAND_ASK]; errand; errand = errand->next) {
    own.held_replies += ((const Ask *)errand)->sent;
    own.held_dollars += ((const Ask *)errand)->held_dollars;
  }
  return own;
}

static void hold(Ask *ask, bool sent, double dollars) {
  Run *run = ask->errand.run;
  Allowance *shared = run->config.shared;
  if (shared) {
    shared->held_replies += sent - ask->sent;
    shared->held_dollars += dollars - ask->held_dollars;
    if (!shared->held_replies) shared->held_dollars = 0; // rounding must not pile up
  }
  ask->sent = sent;
  ask->held_dollars = dollars;
  journal_reserve(run->history, own_allowance(run).held_dollars);
}

// A batch's total holds this sum already, since history_open counts it as spent.
void ask_charge_lost_requests(Run *run) {
  double dollars = run->history->reserved_dollars;
  if (dollars == 0) return;
  run_notice(run,
             "requests were in flight when the run was killed, so the $%.2f that was set aside for "
             "them counts as spent",
             dollars);
  journal_charge(run->history, NULL, (Usage){0}, dollars);
  journal_reserve(run->history, 0);
}

static ReplyStreak *streak_of(const Ask *ask) {
  Run *run = ask->errand.run;
  return &run->streaks[ask->reviewed ? MAX_MODELS : ask->brief.model - run->config.models];
}

// What is left of the run's allowance and the shared one, whichever is less.
typedef struct {
  int64_t replies;
  double dollars;
  bool may_grow; // requests in flight hold more than they will cost
} Room;

static Room room_left(const Run *run) {
  Allowance own = own_allowance(run);
  const Allowance *allowances[] = {&own, run->config.shared};
  Room room = {INT64_MAX, INFINITY, false};
  for (size_t i = 0; i < COUNT(allowances) && allowances[i]; i++) {
    const Allowance *a = allowances[i];
    room.replies = MIN(room.replies, a->max_replies - a->replies - a->held_replies);
    room.dollars = fmin(room.dollars, a->max_dollars - a->dollars - a->held_dollars);
    room.may_grow |= a->held_replies && isfinite(a->max_dollars);
  }
  return room;
}

static bool write_prompt(Ask *ask) {
  Run *run = ask->errand.run;
  Arena *arena = &ask->errand.arena;
  Lineage *lineage = &ask->brief.lineage;
  if (ask->trim >= TRIM_EXTRAS) ask->brief.revise_guidance = false;
  if (ask->trim == TRIM_PARENTS)
    *lineage = (Lineage){ORIGIN_WRITE, .island = lineage->island, .guidance = lineage->guidance};
  Error err;
  bool ok = ask->reviewed
                ? prompt_review(&ask->prompt, arena, &run->prompter, ask->reviewed, ask->trim, &err)
                : prompt_request(&ask->prompt, arena, &run->prompter, &ask->brief, ask->trim, &err);
  return ok || run_fail(run, &err);
}

typedef enum { SEND_DONE, SEND_LATER, SEND_NEVER } Sending;

// A request holds the most that it can cost until its reply is in. That is never taken to be less
// than the model's dearest reply so far, in case the server counts more tokens than were sent.
static Sending try_to_send(Ask *ask) {
  Run *run = ask->errand.run;
  if (!write_prompt(ask)) return SEND_LATER;
  const Model *model = ask->brief.model;
  LlmRequest request = {.model = model,
                        .prefix = ask->prompt.system,
                        .messages = &(Message){ROLE_USER, ask->prompt.user},
                        .message_count = 1,
                        .temperature = run->config.temperature,
                        .max_tokens = streak_of(ask)->max_tokens,
                        .attempts = ask->attempts};
  Room room = room_left(run);
  double dearest = memory_model(run->history->memory, model->name).dearest;
  if (fmax(llm_worst_cost(&request), dearest) > room.dollars) {
    if (room.may_grow) return SEND_LATER;
    request.max_tokens = llm_affordable_tokens(&request, room.dollars);
    if (request.max_tokens < LEAST_REPLY_TOKENS || dearest > room.dollars) return SEND_NEVER;
  }
  hold(ask, true, fmax(llm_worst_cost(&request), dearest));
  run->services->ops->ask(run->services, &request, &ask->errand.waiter);
  return SEND_DONE;
}

static Sending send_or_end(Ask *ask) {
  Sending sending = try_to_send(ask);
  if (sending != SEND_DONE) errand_end(&ask->errand);
  return sending;
}

static const char *revised_guidance(Ask *ask, const char *revision) {
  Run *run = ask->errand.run;
  if (!revision || !ask->brief.revise_guidance) return NULL;
  const Guidance *version = run->history->guidebook.all.items[ask->brief.lineage.guidance];
  Error err;
  const char *text = history_guidance(&ask->errand.arena, run->history, version, &err);
  if (!text) run_fail(run, &err);
  return text ? guidance_revise(&ask->errand.arena, text, revision) : NULL;
}

static ReplyKernel find_kernel(Ask *ask, const LlmReply *reply) {
  Run *run = ask->errand.run;
  if (reply->refusal)
    return (ReplyKernel){
        .failure = text_format(&ask->errand.arena, "the model refused: %s", reply->refusal)};
  const Candidate *parent = ask->reviewed ? NULL : ask->brief.lineage.parents[0];
  Error err;
  const char *source =
      parent ? history_source(&ask->errand.arena, run->history, parent, &err) : NULL;
  if (parent && !source) run_fail(run, &err);
  return reply_kernel(&ask->errand.arena, reply->text, reply->cut_off, source);
}

// A reply that drops the plan it was given has followed one of its own.
static void forget_dropped_plan(Lineage *lineage, const Notes *notes) {
  for (size_t i = 0; i < notes->drop.count; i++)
    if (notes->drop.items[i] == lineage->plan) lineage->plan = 0;
}

// The replies that were paid for are judged first, unless their verdicts may need a review.
static void stop_asking(Run *run, const Error *err) {
  if (run->failed) return;
  run_fail(run, err);
  run->draining = !run->config.reviewer;
}

static void follow_streak(Ask *ask, const LlmReply *reply, bool usable) {
  Run *run = ask->errand.run;
  const Model *model = ask->brief.model;
  ReplyStreak *streak = streak_of(ask);
  int max_tokens = streak->max_tokens;
  Error err;
  if (!streak_add(streak, model, reply, usable, &err)) stop_asking(run, &err);
  if (streak->max_tokens != max_tokens)
    run_notice(run, "a reply of %s was cut off at %d tokens, so its next may have %d", model->name,
               reply->max_tokens, streak->max_tokens);
  if (ask->reviewed && !usable)
    run_notice(run, "candidate %d goes unreviewed: %s", ask->reviewed->id,
               reply->refusal ? "the reviewer refused" : "the review was cut off");
}

// A review makes a candidate only if it brings a whole kernel of its own.
static void record_reply(Ask *ask, const LlmReply *reply) {
  Run *run = ask->errand.run;
  ReplyKernel kernel = find_kernel(ask, reply);
  Notes notes = notes_read(&ask->errand.arena, reply->text);
  forget_dropped_plan(&ask->brief.lineage, &notes);
  bool is_candidate = !ask->reviewed || (kernel.source && strstr(kernel.source, "@launch"));
  ReplyEvent event = {.model = ask->brief.model->name,
                      .effort = ask->brief.model->effort,
                      .refusal = reply->refusal,
                      .system = ask->prompt.system,
                      .prompt = ask->prompt.user,
                      .text = reply->text,
                      .trim = (int)ask->trim,
                      .usage = reply->usage,
                      .dollars = reply->dollars,
                      .priced = ask->brief.model->priced || reply->dollars > 0,
                      .lineage = is_candidate ? &ask->brief.lineage : NULL,
                      .source = kernel.source,
                      .failure = kernel.source ? NULL : kernel.failure,
                      .notes = {.objection = notes.objection},
                      .guidance = revised_guidance(ask, notes.guidance),
                      .reviewed = ask->reviewed};
  if (config_uses(&run->config, MECHANISM_PLANS)) event.notes = notes;
  journal_reply(run->history, &event);
  follow_streak(ask, reply,
                kernel.source || notes.objection || !(reply->cut_off || reply->refusal));
}

static void account_for(Ask *ask, const LlmReply *reply) {
  Run *run = ask->errand.run;
  bool replied = reply->outcome == LLM_REPLIED;
  hold(ask, false, 0);
  if (run->config.shared) {
    run->config.shared->replies += replied;
    run->config.shared->dollars += reply->dollars;
  }
  if (replied && reply->usage_guessed && !run->told_guessed_usage) {
    run->told_guessed_usage = true;
    run_notice(run, "%s does not say how many tokens it used, so they and the cost are estimated",
               ask->brief.model->name);
  }
  if (replied)
    record_reply(ask, reply);
  else if (reply->dollars > 0)
    journal_charge(run->history, ask->brief.model->name, reply->usage, reply->dollars);
}

static void on_reply(Waiter *waiter, const LlmReply *reply) {
  Ask *ask = (Ask *)waiter;
  Run *run = ask->errand.run;
  account_for(ask, reply);
  if (reply->outcome == LLM_CANCELLED) return;
  if (reply->outcome == LLM_BROKEN && !run->failed) {
    ask->attempts = reply->attempts;
    send_or_end(ask);
    return;
  }
  if (reply->outcome == LLM_TOO_LONG && !run->failed && ask->trim + 1 < TRIM_COUNT) {
    run_notice(run, "the prompt is too long for %s; sending a shorter one", ask->brief.model->name);
    ask->trim++;
    send_or_end(ask);
    return;
  }
  if (reply->outcome != LLM_REPLIED) stop_asking(run, &reply->error);
  errand_end(&ask->errand);
}

// A model starts from the trim that it last needed. One long parent may have been the cause, so it
// always gets to see the next, and now and then a fuller prompt: a refusal costs nothing.
static Ask *begin_ask(Run *run, Brief brief) {
  Ask *ask = errand_begin(run, ERRAND_ASK, sizeof *ask, (Waiter){.on_reply = on_reply});
  int trim = memory_model(run->history->memory, brief.model->name).trim;
  if (run->history->spent.replies % FULLER_PROMPT_PERIOD == 0) trim--;
  ask->brief = brief;
  ask->trim = MAX(TRIM_NOTHING, MIN(trim, TRIM_TO_CORE));
  return ask;
}

static Sending ask_for_kernel(Run *run) {
  const Candidate *broken[2 * MAX_JOBS];
  Candidates repairing = {.items = broken};
  int64_t number = run->history->spent.replies;
  for (const Errand *errand = run->errands[ERRAND_ASK]; errand; errand = errand->next, number++) {
    const Lineage *lineage = &((const Ask *)errand)->brief.lineage;
    if (lineage->origin == ORIGIN_REPAIR) broken[repairing.count++] = lineage->parents[0];
  }
  return send_or_end(begin_ask(run, select_brief(run->history, &run->config, number, &repairing)));
}

// A new best takes seconds to confirm, and a request sent meanwhile would build on the old one. A
// review takes too long to wait for.
static bool best_is_about_to_change(const Run *run) {
  for (const Errand *errand = run->errands[ERRAND_ASK]; errand; errand = errand->next)
    if (((const Ask *)errand)->reviewed) return false;
  return !run->config.samples && judge_has_contender(run);
}

// Tuning must keep up, but does not delay the first request, which finds a wrong key.
static bool has_free_job(const Run *run, int busy) {
  const History *history = run->history;
  int jobs = config_jobs(&run->config);
  bool tuning_lags = config_uses(&run->config, MECHANISM_TUNING) && history->spent.replies &&
                     history->memory->untuned.count >= (size_t)jobs;
  return errand_count(run, ERRAND_ASK) < jobs && busy < config_open_replies(&run->config) &&
         !tuning_lags && !judge_waiting_starters(run) && !best_is_about_to_change(run);
}

StopReason ask_advance(Run *run) {
  if (!config_budget(&run->config)) return run->config.model_count ? STOP_BUDGET : STOP_TUNED;
  for (;;) {
    int busy = errand_count(run, ERRAND_ASK) + judge_waiting(run);
    // Each kernel on its way may need a reply for its review.
    if (room_left(run).replies <= (run->config.reviewer ? busy + 1 : 0)) return STOP_BUDGET;
    if (!has_free_job(run, busy)) return STOP_NONE;
    Sending sending = ask_for_kernel(run);
    if (sending != SEND_DONE) return sending == SEND_NEVER ? STOP_COST : STOP_NONE;
  }
}

bool ask_for_review(Run *run, const Candidate *candidate) {
  if (!run->config.reviewer || !candidate->by_model || candidate->reviewed) return false;
  for (const Errand *errand = run->errands[ERRAND_ASK]; errand; errand = errand->next)
    if (((const Ask *)errand)->reviewed == candidate) return true;
  if (room_left(run).replies > 0) {
    Lineage lineage = {ORIGIN_REWRITE,
                       {candidate},
                       .island = candidate->island,
                       .guidance = run->history->memory->base_guidance->id};
    Ask *ask = begin_ask(run, (Brief){.lineage = lineage, .model = run->config.reviewer});
    ask->reviewed = candidate;
    if (send_or_end(ask) != SEND_NEVER) return true;
  }
  run_notice(run, "candidate %d goes unreviewed: nothing is left to pay for it", candidate->id);
  return false;
}

void ask_cancel_all(Run *run) {
  for (Errand *errand; (errand = run->errands[ERRAND_ASK]);) {
    run->services->ops->cancel(run->services, &errand->waiter);
    hold((Ask *)errand, false, 0);
    errand_end(errand);
  }
}
