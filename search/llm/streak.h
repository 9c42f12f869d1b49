// streak.h: notices a model whose replies are paid for and of no use: cut off, or refusals.
#pragma once

#include "search/llm/request.h"

// Of one model in one run. It starts zeroed.
typedef struct {
  int max_tokens; // for the model's next request; 0 for the model's own limit
  int unusable;   // replies in a row
  bool had_usable;
} ReplyStreak;

// A cut-off raises `max_tokens`, if the model has room. Too many unusable replies in a row are an
// environment error, which names the cause.
bool streak_add(ReplyStreak *streak, const Model *model, const LlmReply *reply, bool usable,
                Error *err);
