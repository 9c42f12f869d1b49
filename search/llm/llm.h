// llm.h: requests to language models, as an event loop sees them. One client serves every model.
//
//   llm_submit(llm, &request, tag);
//   loop: llm_wait(llm, fds, count, deadline, err);
//         while (llm_collect(&reply, arena, llm)) …
//
// Rate limits, outages and refused parameters are dealt with here, a bounded number of times.
// No text that leaves this module holds a credential.
#pragma once

#include <poll.h>

#include "search/llm/request.h"

typedef struct Llm Llm;

// llm_wait gives `notice`, which may be NULL, each line for the user, such as why a request is sent
// again and when.
Llm *llm_open(void (*notice)(void *context, const char *text), void *context, Error *err);

// Drops the requests that are not finished.
void llm_close(Llm *llm);

// Copies the request.
void llm_submit(Llm *llm, const LlmRequest *request, void *tag);

// Drops the request with this tag, finished or not, and gives its cost. False if there is none.
bool llm_cancel(LlmReply *out, Llm *llm, const void *tag);

// Moves the transfers along until there is a reply to take, a notice was given, one of `fds` is
// ready (its `revents` are set), or `deadline` (of clock_now; INFINITY for none) has passed. It
// needs no request in flight. False on Ctrl-C.
bool llm_wait(Llm *llm, struct pollfd *fds, size_t count, double deadline, Error *err);

// True if a request is finished; its text is in the arena.
bool llm_collect(LlmReply *out, Arena *arena, Llm *llm);
