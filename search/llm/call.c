#include "search/llm/call.h"

#include <math.h>

#include "base/rng.h"
#include "base/unicode.h"
#include "search/llm/cost.h"

// A reply with less room than this would seldom hold a kernel.
enum { FEWEST_REPLY_TOKENS = 1024 };
// Seconds. A server that asks for a longer wait is not believed; none gets more than the total.
enum { LONGEST_RETRY_AFTER = 120, LONGEST_TOTAL_WAIT = 300 };

typedef struct {
  int retries;
  int longest_wait; // in units of the model's backoff
} Patience;

// A server that has never replied is more likely mistyped than down, and the user is still there.
static const struct {
  Patience at_first, later;
} patience[] = {
    [FAILURE_UNREACHABLE] = {{2, 2}, {9, 40}},
    [FAILURE_SILENCE] = {{1, 2}, {2, 2}},
    [FAILURE_OUTAGE] = {{6, 16}, {9, 40}},
    [FAILURE_RATE_LIMIT] = {{7, 16}, {9, 40}},
};

Call *call_new(const LlmRequest *request, Endpoint *endpoint, void *tag) {
  Arena arena = {0};
  Call *call = NEW(&arena, Call, 1);
  Message *messages = NEW(&arena, Message, request->message_count);
  for (size_t i = 0; i < request->message_count; i++)
    messages[i] =
        (Message){request->messages[i].role, text_copy(&arena, request->messages[i].text)};
  call->request = *request;
  call->request.prefix = text_copy(&arena, request->prefix ? request->prefix : "");
  call->request.messages = messages;
  call->request.max_tokens = cost_reply_limit(request);
  call->endpoint = endpoint;
  call->attempts = request->attempts;
  if (call->attempts.max_tokens)
    call->request.max_tokens = MIN(call->request.max_tokens, call->attempts.max_tokens);
  call->reply = (LlmReply){.tag = tag, .text = "", .asked_tokens = cost_reply_limit(request)};
  call->arena = arena;
  return call;
}

void call_free(Call *call) {
  transfer_free(call->transfer);
  arena_free(&call->arena);
}

double call_deadline(const Call *call) {
  if (call->transfer) return transfer_deadline(call->transfer);
  return call->finished ? 0 : MAX(call->attempts.start_at, call->endpoint->paused_until);
}

static void start_attempt(Call *call, CURLM *multi) {
  const Endpoint *endpoint = call->endpoint;
  call->attempts.quirks |= endpoint->quirks;
  if (endpoint->max_tokens)
    call->request.max_tokens = MIN(call->request.max_tokens, endpoint->max_tokens);
  call->transfer = transfer_start(multi, &call->request, call->attempts.quirks);
}

// Only a reply proves that a refusal was read rightly, so only then do other calls follow suit.
static const char *share_lessons(Call *call) {
  Endpoint *endpoint = call->endpoint;
  Buffer lessons = {.arena = &call->arena};
  for (unsigned news = call->attempts.quirks & ~endpoint->quirks; news; news &= news - 1) {
    const char *lesson = failure_describe_quirk(news & -news);
    if (lesson) buffer_printf(&lessons, ", %s", lesson);
  }
  endpoint->quirks |= call->attempts.quirks;
  if (call->limit_refused && endpoint->max_tokens != call->request.max_tokens) {
    endpoint->max_tokens = call->request.max_tokens;
    buffer_printf(&lessons, ", writes at most %d tokens", endpoint->max_tokens);
  }
  if (!lessons.size) return NULL;
  return text_format(&call->arena, "%s%s; its requests are changed to suit", endpoint->model->name,
                     buffer_text(&lessons) + 1);
}

static const char *succeed(Call *call, Response *response) {
  const char *text = unicode_repair(&call->arena, buffer_str(&response->text));
  call->reply.text = failure_redact(&call->arena, text, call->request.model);
  call->reply.cut_off = response->cut_off;
  call->reply.max_tokens = call->request.max_tokens;
  call->finished = true;
  call->endpoint->replies++;
  cost_charge(&call->reply, &call->request, response);
  return share_lessons(call);
}

static void give_up(Call *call, LlmOutcome outcome, const char *message) {
  call->reply.outcome = outcome;
  call->finished = true;
  error_set(&call->reply.error, ERROR_ENVIRONMENT, "%s", message);
}

static double choose_wait(const Call *call, const Failure *failure, Patience limits) {
  if (failure->retry_after > 0 && failure->retry_after <= LONGEST_RETRY_AFTER)
    return failure->retry_after;
  // Requests that failed together must not all come back together.
  Rng rng = {rng_entropy()};
  double jitter = 1 - rng_unit(&rng) / 4;
  return call->request.model->backoff * fmin(exp2(call->attempts.retries), limits.longest_wait) *
         jitter;
}

static const char *retry_later(Call *call, const Failure *failure, const char *why, double now) {
  Endpoint *endpoint = call->endpoint;
  // While other requests get through, this one is only waiting its turn.
  if (failure->kind == FAILURE_RATE_LIMIT && endpoint->replies > call->replies_seen)
    call->attempts.retries = 0, call->attempts.waited = 0;
  call->replies_seen = endpoint->replies;
  Patience limits =
      endpoint->replies ? patience[failure->kind].later : patience[failure->kind].at_first;
  double wait = choose_wait(call, failure, limits);
  if (call->attempts.retries >= limits.retries ||
      call->attempts.waited + wait > LONGEST_TOTAL_WAIT) {
    give_up(call, LLM_FAILED,
            text_format(&call->arena, "%s (tried %d times)", why, call->attempts.retries + 1));
    return NULL;
  }
  call->attempts.retries++;
  call->attempts.waited += wait;
  call->attempts.start_at = now + wait;
  if (failure->kind == FAILURE_RATE_LIMIT)
    endpoint->paused_until = MAX(endpoint->paused_until, call->attempts.start_at);
  return text_format(&call->arena, "%s; retry %d of %d in %.1f s", why, call->attempts.retries,
                     limits.retries, wait);
}

static void ask_for_less(Call *call, FailureKind kind, const char *why) {
  if (call->request.max_tokens / 2 < FEWEST_REPLY_TOKENS) {
    give_up(call, kind == FAILURE_NO_ROOM ? LLM_TOO_LONG : LLM_FAILED, why);
    return;
  }
  call->attempts.max_tokens = call->request.max_tokens /= 2;
  call->limit_refused |= kind == FAILURE_REPLY_LIMIT;
}

static const char *plan_next_attempt(Call *call, const Failure *failure, const char *why,
                                     double now) {
  switch (failure->kind) {
  case FAILURE_QUIRK: call->attempts.quirks |= failure->quirk; break;
  case FAILURE_REPLY_LIMIT:
  case FAILURE_NO_ROOM: ask_for_less(call, failure->kind, why); break;
  case FAILURE_TOO_LONG: give_up(call, LLM_TOO_LONG, why); break;
  case FAILURE_FINAL: give_up(call, LLM_FAILED, why); break;
  default: return retry_later(call, failure, why, now);
  }
  return NULL;
}

// A stream that broke is paid for as far as it came. The caller set aside the cost of one attempt,
// so whether there is money for another is for the caller to say.
static const char *recover(Call *call, Failure *failure, double now) {
  if (transfer_may_be_billed(call->transfer))
    cost_charge(&call->reply, &call->request, &call->transfer->response);
  failure_diagnose(failure, call->request.model, call->attempts.quirks);
  const char *why = failure_describe(&call->arena, failure, call->request.model);
  const char *notice = plan_next_attempt(call, failure, why, now);
  if (!call->finished && call->reply.dollars > 0) give_up(call, LLM_BROKEN, why);
  call->reply.attempts = call->attempts;
  return notice;
}

LlmReply call_cancel(Call *call) {
  if (call->transfer && transfer_may_be_billed(call->transfer))
    cost_charge(&call->reply, &call->request, &call->transfer->response);
  return (LlmReply){call->reply.tag, LLM_CANCELLED, "", .usage = call->reply.usage,
                    .dollars = call->reply.dollars};
}

const char *call_advance(Call *call, CURLM *multi, double now) {
  if (!call->finished && !call->transfer && now >= call_deadline(call)) start_attempt(call, multi);
  Transfer *transfer = call->transfer;
  if (!transfer || !transfer_is_over(transfer, now)) return NULL;
  Failure failure;
  const char *notice = transfer_finish(&failure, transfer) ? succeed(call, &transfer->response)
                                                           : recover(call, &failure, now);
  transfer_free(transfer);
  call->transfer = NULL;
  return notice;
}
