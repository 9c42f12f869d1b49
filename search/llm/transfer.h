// transfer.h: one HTTP request to a model server. libcurl's sharp edges end here.
#pragma once

#include <curl/curl.h>

#include "search/llm/failure.h"
#include "search/llm/request.h"

typedef struct {
  Arena arena;
  CURLM *multi;
  CURL *easy;
  struct curl_slist *headers;
  char curl_message[CURL_ERROR_SIZE];
  bool closed; // libcurl is done with it, as `result` says
  CURLcode result;
  double timeout, heard_at;
  int should_retry;     // as in LlmFailure
  double retry_after;   // seconds, by the header retry-after-ms
  const char *location; // that a redirect names
  Response response;
} LlmTransfer;

LlmTransfer *transfer_start(CURLM *multi, const LlmRequest *request, unsigned quirks);

// Ends it wherever it stands. NULL is fine.
void transfer_free(LlmTransfer *transfer);

// Does what can be done for all transfers without waiting.
void transfer_advance_all(CURLM *multi);

// When it will have been silent for too long.
double transfer_deadline(const LlmTransfer *transfer);

bool transfer_is_over(const LlmTransfer *transfer, double now);

// Whether the model may have worked on the request: it was sent, and the server did not decline it.
bool transfer_may_be_billed(const LlmTransfer *transfer);

// For a transfer that is over: true if `response` holds a whole reply, and otherwise why not.
bool transfer_finish(LlmFailure *out, LlmTransfer *transfer);
