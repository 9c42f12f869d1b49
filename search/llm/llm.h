// llm.h: requests to language models, as an event loop sees them. One client serves every model.
//
//   llm_submit(llm, &request, tag);
//   loop: llm_wait(llm, fds, count, deadline, err);
//         while (llm_collect(&reply, arena, llm)) …
//
// Rate limits, outages and refused parameters are dealt with here, a bounded number of times.
// No text that leaves this module holds a key.
#pragma once

#include <poll.h>

#include "search/llm/model.h"

typedef struct Llm Llm;

typedef enum { ROLE_USER, ROLE_ASSISTANT } Role;

typedef struct {
  Role role;
  const char *text;
} Message;

// How far the attempts at a request have come. It is zeroed before the first.
typedef struct {
  int retries;     // in a row
  double waited;   // seconds, over those retries
  double start_at; // of the next attempt
  unsigned quirks; // of the server, that its refusals have shown
  int max_tokens;  // what its refusals have lowered the limit to, or 0
} Attempts;

typedef struct {
  const Model *model;      // must outlive the client
  const char *prefix;      // the system prompt: servers cache it while it stays the same
  const Message *messages; // the user's first and last
  size_t message_count;
  double temperature; // 0 for the server's default
  int max_tokens;     // 0 for the model's
  Attempts attempts;  // of the LLM_BROKEN reply that it follows
} LlmRequest;

typedef enum {
  LLM_REPLIED,
  LLM_TOO_LONG, // the prompt does not fit: send a shorter one, or stop with `error`
  LLM_BROKEN,   // an attempt failed, and cost money: submit again with `attempts`, if you can pay
  LLM_FAILED,   // asking again is of no use, as `error` says
  LLM_CANCELLED // by llm_cancel
} LlmOutcome;

typedef struct {
  void *tag;
  LlmOutcome outcome;
  const char *text;    // valid UTF-8; empty if the model only reasoned, or refused
  const char *refusal; // why the model or a filter refused to answer; NULL if none did
  bool cut_off;        // it ended at the limit of tokens
  int asked_tokens;    // the request's limit of tokens
  int max_tokens; // the limit that was sent, which is lower if the server refused `asked_tokens`
  Usage usage;
  bool usage_guessed; // the server gave no counts
  double dollars;     // 0 where the price is unknown
  Error error;
  Attempts attempts;
} LlmReply;

Llm *llm_open(Error *err);

// Drops the requests that are not finished.
void llm_close(Llm *llm);

// The most that the request can cost. To keep a limit, submit only while the dollars spent, this,
// and the same for each request in flight stay within it.
double llm_worst_cost(const LlmRequest *request);

// The largest `max_tokens`, up to the request's own, whose worst cost is within `dollars`; or 0.
int llm_affordable_tokens(const LlmRequest *request, double dollars);

// Copies the request.
void llm_submit(Llm *llm, const LlmRequest *request, void *tag);

// Drops the request with this tag, finished or not, and gives its cost. False if there is none.
bool llm_cancel(LlmReply *out, Llm *llm, const void *tag);

// Requests submitted and not yet collected.
size_t llm_pending(const Llm *llm);

// Moves the transfers along until there is a reply or a notice to take, one of `fds` is ready (its
// `revents` are set), or `deadline` (of clock_now; INFINITY for none) has passed. It needs no
// request in flight. False on Ctrl-C.
bool llm_wait(Llm *llm, struct pollfd *fds, size_t count, double deadline, Error *err);

// True if a request is finished; its text is in the arena.
bool llm_collect(LlmReply *out, Arena *arena, Llm *llm);

// The next line to tell the user, such as why a request is sent again and when; or NULL.
const char *llm_notice(Arena *arena, Llm *llm);
