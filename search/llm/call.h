// call.h: one request, through all its attempts, until it has an outcome.
#pragma once

#include "search/llm/transfer.h"

// What is known of one model at one server, from the calls so far.
typedef struct {
  const Model *model;
  unsigned quirks;
  int max_tokens;      // the most that it allows; 0 if it never refused a limit
  int64_t replies;     // that it has given
  double paused_until; // by a rate limit
} LlmEndpoint;

typedef struct LlmCall {
  Arena arena;
  struct LlmCall *next;
  LlmRequest request;
  LlmEndpoint *endpoint;
  LlmTransfer *transfer; // NULL between attempts
  Attempts attempts;
  bool limit_refused;   // `request.max_tokens` was lowered to suit the model
  int64_t replies_seen; // of the endpoint, at the last retry
  bool finished;
  LlmReply reply;
} LlmCall;

// Copies the request.
LlmCall *call_new(const LlmRequest *request, LlmEndpoint *endpoint, void *tag);
void call_free(LlmCall *call);

// Starts the next attempt if it is due, and deals with one that is over. Returns a line for the
// user, which lasts as long as the call, or NULL.
const char *call_advance(LlmCall *call, CURLM *multi, double now);

// The reply of a call that is given up now: no text, and its cost so far.
LlmReply call_cancel(LlmCall *call);

// When call_advance is due even if nothing arrives.
double call_deadline(const LlmCall *call);
