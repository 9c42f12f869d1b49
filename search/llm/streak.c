#include "search/llm/streak.h"

// A model that has given a usable reply may only have been unlucky since.
enum { MOST_UNUSABLE_AT_FIRST = 3, MOST_UNUSABLE = 5 };

bool streak_add(ReplyStreak *streak, const Model *model, const LlmReply *reply, bool usable,
                Error *err) {
  if (usable) {
    streak->unusable = 0;
    streak->had_usable = true;
    return true;
  }
  // A request that was sent before the limit was raised says nothing about the new limit.
  int limit = MAX(streak->max_tokens, model->max_tokens);
  if (!reply->refusal && reply->asked_tokens < limit) return true;
  if (!reply->refusal && reply->max_tokens == limit && limit < model->max_tokens_ceiling)
    streak->max_tokens = MIN(2 * limit, model->max_tokens_ceiling);
  if (++streak->unusable < (streak->had_usable ? MOST_UNUSABLE : MOST_UNUSABLE_AT_FIRST))
    return true;
  if (reply->refusal)
    return FAIL(err, ERROR_ENVIRONMENT,
                "%d replies of %s in a row were of no use, and the last was a refusal: %s",
                streak->unusable, model->name, reply->refusal);
  return FAIL(
      err, ERROR_ENVIRONMENT,
      "%d replies of %s in a row were of no use, and the last was cut off at its limit of "
      "%d tokens or at the end of the model's context: raise --max-tokens or lower --effort",
      streak->unusable, model->name, reply->max_tokens);
}
