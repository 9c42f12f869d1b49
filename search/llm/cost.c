#include "search/llm/cost.h"

#include <string.h>

// Code and prose take about three bytes for a token, and tables of numbers about two.
enum { FEWEST_BYTES_PER_TOKEN = 2, TOKENS_AROUND_A_MESSAGE = 16 };

static size_t prompt_size(const LlmRequest *request) {
  size_t size = request->prefix ? strlen(request->prefix) : 0;
  for (size_t i = 0; i < request->message_count; i++) size += strlen(request->messages[i].text);
  return size;
}

int cost_reply_limit(const LlmRequest *request) {
  return request->max_tokens > 0 ? request->max_tokens : request->model->max_tokens;
}

static double worst_prompt_cost(const LlmRequest *request) {
  const Price *price = &request->model->price;
  size_t tokens = prompt_size(request) / FEWEST_BYTES_PER_TOKEN +
                  (request->message_count + 1) * TOKENS_AROUND_A_MESSAGE;
  return tokens * MAX(price->input, MAX(price->cache_read, price->cache_write)) / 1e6;
}

double llm_worst_cost(const LlmRequest *request) {
  return worst_prompt_cost(request) +
         model_dollars(request->model, (Usage){.output = cost_reply_limit(request)});
}

int llm_affordable_tokens(const LlmRequest *request, double dollars) {
  if (llm_worst_cost(request) <= dollars) return cost_reply_limit(request);
  double left = dollars - worst_prompt_cost(request);
  // A hair less, so that rounding never puts the worst cost past `dollars`.
  return left > 0 ? (int)(left * 1e6 / request->model->price.output * (1 - 1e-9)) : 0;
}

void cost_charge(LlmReply *reply, const LlmRequest *request, const Response *response) {
  Usage usage = response->usage;
  int64_t heard = model_guess_tokens(response->text.size + response->reasoning_size);
  if (!response->has_usage) usage.input = model_guess_tokens(prompt_size(request));
  if (!response->has_usage || !response->complete)
    usage.output = MAX(usage.output, MIN(heard, request->max_tokens));
  reply->usage_guessed |= !response->has_usage || !response->complete;
  double dollars = model_dollars(request->model, usage);
  // A gateway reports a cost of 0 for a model whose price it does not know.
  if (response->dollars > 0)
    dollars = request->model->price_given ? MAX(dollars, response->dollars) : response->dollars;
  // A server that says nothing may be writing its longest reply.
  if (!response->complete && !heard && !(response->error && response->has_usage))
    dollars = llm_worst_cost(request);
  reply->dollars += dollars;
  usage_add(&reply->usage, usage);
}
