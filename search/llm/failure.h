// failure.h: why a request got no reply, and what can be done about it.
#pragma once

#include "search/llm/model.h"

typedef enum {
  FAILURE_SERVER_ERROR, // the server gave an error, which failure_diagnose turns into one of the
                        // others
  FAILURE_UNREACHABLE,
  FAILURE_SILENCE,
  FAILURE_OUTAGE,
  FAILURE_RATE_LIMIT,
  FAILURE_QUIRK,       // it would take the request in another form
  FAILURE_REPLY_LIMIT, // the model never writes as many tokens as were asked for
  FAILURE_NO_ROOM,     // the prompt and the longest reply do not fit together
  FAILURE_TOO_LONG,    // the prompt alone does not fit
  FAILURE_FINAL
} FailureKind;

typedef struct {
  FailureKind kind;
  int status;         // of HTTP; 0 for none
  const char *reason; // in the server's words, or libcurl's
  const char *codes;  // that came with the server's error
  double retry_after; // seconds that the server asked for; 0 for none
  int should_retry;   // by the header x-should-retry: 1 for yes, -1 for no, 0 if it is missing
  Quirk quirk;        // for FAILURE_QUIRK
} LlmFailure;

// Reads the server's error about a request that was sent with `quirks`. Other failures stay as they
// are.
void failure_diagnose(LlmFailure *failure, const Model *model, unsigned quirks);

// One line, fit to show: the model, its server and the reason, without any credential.
const char *failure_describe(Arena *arena, const LlmFailure *failure, const Model *model);

// What a quirk is, as in "the model …".
const char *failure_describe_quirk(Quirk quirk);

// A server's words as one short line that is fit to show, without any credential.
const char *failure_quote(Arena *arena, const char *words, const Model *model);
