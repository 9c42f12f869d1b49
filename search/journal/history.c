#include "search/journal/history.h"

#include "search/journal/journal.h"

const char *stop_name(StopReason reason) {
  static const char *const names[STOP_COUNT] = {
      [STOP_NONE] = "unfinished", [STOP_TUNED] = "tuned", [STOP_BUDGET] = "budget",
      [STOP_COST] = "cost",       [STOP_TIME] = "time",   [STOP_SPEEDUP] = "speedup",
      [STOP_SOL] = "sol",
  };
  return names[reason];
}

History *history_open(const char *folder, Error *err) {
  Store *store = store_open(folder, STORE_READ, err);
  History *history = store ? journal_replay(store, folder, err) : NULL;
  if (history) history->spent.dollars += history->reserved_dollars;
  if (!history || history->problem) return history;
  history_close(history);
  error_set(err, ERROR_INPUT, "%s: the run there has not started yet", folder);
  return NULL;
}

void history_close(History *history) {
  if (!history) return;
  store_close(history->store);
  arena_free(&history->arena);
}

static void close_later(void *history) {
  history_close(history);
}

const History *history_open_in(Arena *arena, const char *folder, Error *err) {
  History *history = history_open(folder, err);
  arena_defer(arena, close_later, history);
  return history;
}

bool history_has_baseline(const History *history) {
  return !history->best || history->best->outcome.baseline != BASELINE_NONE;
}

const Candidate *history_find(const History *history, int64_t id) {
  bool known = id >= 1 && (size_t)id <= history->candidates.count;
  return known ? history->candidates.items[id - 1] : NULL;
}

static const char *read_text(Arena *arena, const History *history, const char *key, Error *err) {
  return *key ? store_get_text(arena, history->store, key, err) : "";
}

bool history_read_evaluation(Evaluation *out, Arena *arena, const History *history, StoreKey key,
                             Error *err) {
  const char *text = read_text(arena, history, key.hex, err);
  const cJSON *json = text ? json_parse(arena, (Source){"evaluation.json", text}, err) : NULL;
  return json && evaluation_from_json(out, arena, json, err);
}

bool history_evaluation(Evaluation *out, Arena *arena, const History *history,
                        const Candidate *candidate, Error *err) {
  if (!*candidate->texts.evaluation.hex)
    return FAIL(err, ERROR_INPUT, "candidate %d has not been judged yet", candidate->id);
  return history_read_evaluation(out, arena, history, candidate->texts.evaluation, err);
}

const char *history_source(Arena *arena, const History *history, const Candidate *candidate,
                           Error *err) {
  return read_text(arena, history, candidate->texts.source.hex, err);
}

bool history_exchange(Exchange *out, Arena *arena, const History *history,
                      const Candidate *candidate, Error *err) {
  const CandidateTexts *texts = &candidate->texts;
  return (out->system = read_text(arena, history, texts->system.hex, err)) &&
         (out->prompt = read_text(arena, history, texts->prompt.hex, err)) &&
         (out->reply = read_text(arena, history, texts->reply.hex, err));
}

const char *history_guidance(Arena *arena, const History *history, const Guidance *version,
                             Error *err) {
  return read_text(arena, history, version->key, err);
}
