#include "search/journal/journal.h"

#include <assert.h>
#include <string.h>

#include "base/unicode.h"
#include "search/journal/fold.h"

enum { REASON_BYTES = 200 };

// An event being written.
typedef struct {
  History *history;
  Arena arena;
  cJSON *json;
} Draft;

static void begin(Draft *draft, History *history, const char *kind, const Candidate *about) {
  *draft = (Draft){.history = history};
  draft->json = json_new_object(&draft->arena);
  cJSON_AddStringToObject(draft->json, "event", kind);
  if (about) cJSON_AddNumberToObject(draft->json, "id", about->id);
}

static void end(Draft *draft) {
  Error err;
  bool folded = fold_event(draft->history, draft->json, &err);
  assert(folded && "an event that was just written makes sense");
  if (folded) store_append(draft->history->store, draft->json);
  arena_free(&draft->arena);
}

// These leave out what is NULL or empty.
static void add_string(Draft *draft, const char *name, const char *text) {
  if (text && *text) cJSON_AddStringToObject(draft->json, name, text);
}

static void add_text(Draft *draft, const char *name, const char *text) {
  if (text) add_string(draft, name, store_put_text(draft->history->store, text).hex);
}

static void add_id(Draft *draft, const char *name, const Candidate *candidate) {
  if (candidate) cJSON_AddNumberToObject(draft->json, name, candidate->id);
}

static void add_flag(Draft *draft, const char *name, bool flag) {
  if (flag) cJSON_AddTrueToObject(draft->json, name);
}

static bool fold(void *history, const cJSON *event, Error *err) {
  return fold_event(history, event, err);
}

History *journal_replay(Store *store, const char *folder, Error *err) {
  Arena arena = {0};
  History *history = NEW(&arena, History, 1);
  history->folder = text_copy(&arena, folder);
  history->memory = NEW(&arena, Memory, 1);
  history->store = store;
  history->arena = arena;
  if (store_replay(store, fold, history, err)) return history;
  history_close(history);
  return NULL;
}

void journal_start(History *history, const Problem *problem, const DeviceInfo *device,
                   uint64_t seed) {
  Draft draft;
  begin(&draft, history, "start", NULL);
  cJSON *whole = json_new_object(&draft.arena);
  problem_to_json(whole, problem);
  add_text(&draft, "problem", json_print(&draft.arena, whole));
  json_add_u64(draft.json, "seed", seed);
  add_string(&draft, "device", device->id);
  cJSON_AddBoolToObject(draft.json, "measured", device->measured);
  chip_to_json(cJSON_AddObjectToObject(draft.json, "chip"), &device->chip);
  end(&draft);
}

static bool same_settings(const RunSettings *settings, const SearchConfig *config) {
  if (settings->models.count != config->model_count) return false;
  for (size_t i = 0; i < config->model_count; i++)
    if (!text_equal(settings->models.items[i], config->models[i].name)) return false;
  return settings->budget == config_budget(config) && settings->samples == config->samples &&
         memcmp(settings->off, config->off, sizeof config->off) == 0;
}

void journal_settings(History *history, const SearchConfig *config) {
  if (same_settings(&history->settings, config)) return;
  Draft draft;
  begin(&draft, history, "settings", NULL);
  cJSON *models = cJSON_AddArrayToObject(draft.json, "models");
  for (size_t i = 0; i < config->model_count; i++)
    json_append_string(models, config->models[i].name);
  cJSON_AddNumberToObject(draft.json, "budget", config_budget(config));
  cJSON_AddNumberToObject(draft.json, "samples", config->samples);
  cJSON *off = cJSON_AddObjectToObject(draft.json, "off");
  for (Mechanism mechanism = 0; mechanism < MECHANISM_COUNT; mechanism++)
    if (config->off[mechanism]) cJSON_AddTrueToObject(off, mechanism_name(mechanism));
  end(&draft);
}

void journal_stop(History *history, StopReason reason) {
  if (history->stop == reason) return;
  Draft draft;
  begin(&draft, history, "stop", NULL);
  add_string(&draft, "reason", stop_name(reason));
  end(&draft);
}

void journal_guidance(History *history, const char *text, bool base) {
  StoreKey key = store_key_of(str_of(text));
  const Guidance *current = history->memory->base_guidance;
  if (current && text_equal(current->key, key.hex)) return;
  for (size_t i = 0; !base && i < history->guidebook.all.count; i++)
    if (text_equal(history->guidebook.all.items[i]->key, key.hex)) return;
  Draft draft;
  begin(&draft, history, "guidance", NULL);
  add_text(&draft, "text", text);
  add_flag(&draft, "base", base);
  end(&draft);
}

static void add_candidate(Draft *draft, const Lineage *lineage, const char *source) {
  cJSON_AddNumberToObject(draft->json, "id", (double)draft->history->candidates.count + 1);
  add_string(draft, "origin", origin_name(lineage->origin));
  parents_to_json(draft->json, lineage->parents);
  add_text(draft, "source", source);
}

const Candidate *journal_kernel(History *history, Origin origin, const char *author,
                                const char *source, const Candidate *parent) {
  Draft draft;
  begin(&draft, history, "kernel", NULL);
  add_candidate(&draft, &(Lineage){.origin = origin, .parents = {parent}}, source);
  add_string(&draft, "author", author);
  end(&draft);
  return history->candidates.items[history->candidates.count - 1];
}

static void add_cost(Draft *draft, const ReplyEvent *reply) {
  add_string(draft, "model", reply->model);
  usage_to_json(draft->json, reply->usage);
  if (reply->priced) cJSON_AddNumberToObject(draft->json, "dollars", reply->dollars);
}

void journal_reserve(History *history, double dollars) {
  if (history->reserved_dollars == dollars) return;
  Draft draft;
  begin(&draft, history, "reserve", NULL);
  cJSON_AddNumberToObject(draft.json, "dollars", dollars);
  end(&draft);
}

void journal_charge(History *history, const char *model, Usage usage, double dollars) {
  Draft draft;
  begin(&draft, history, "charge", NULL);
  add_cost(&draft,
           &(ReplyEvent){.model = model, .usage = usage, .dollars = dollars, .priced = true});
  end(&draft);
}

static void add_plans(Draft *draft, int given, const Notes *notes) {
  if (given) cJSON_AddNumberToObject(draft->json, "plan", given);
  add_string(draft, "stated", given ? NULL : notes->plan);
  if (notes->next.count) json_add_texts(draft->json, "next", notes->next);
  if (notes->drop.count)
    cJSON_AddItemToObject(draft->json, "drop",
                          cJSON_CreateIntArray(notes->drop.items, (int)notes->drop.count));
}

void journal_reply(History *history, const ReplyEvent *reply) {
  Draft draft;
  begin(&draft, history, "reply", NULL);
  add_text(&draft, "system", reply->system);
  add_text(&draft, "prompt", reply->prompt);
  add_text(&draft, "reply", reply->text);
  if (reply->trim) cJSON_AddNumberToObject(draft.json, "trim", reply->trim);
  add_cost(&draft, reply);
  add_string(&draft, "effort", reply->effort);
  add_string(&draft, "refusal", reply->refusal);
  add_id(&draft, "reviewed", reply->reviewed);
  add_string(&draft, "objection", reply->reviewed ? reply->notes.objection : NULL);
  if (reply->lineage) {
    add_candidate(&draft, reply->lineage, reply->source);
    add_string(&draft, "failure", reply->failure);
    cJSON_AddNumberToObject(draft.json, "island", reply->lineage->island);
    cJSON_AddNumberToObject(draft.json, "guidance", reply->lineage->guidance);
    add_plans(&draft, reply->lineage->plan, &reply->notes);
    add_text(&draft, "revised", reply->guidance);
  }
  end(&draft);
}

static void store_evaluation(Draft *draft, const Evaluation *evaluation) {
  cJSON *json = json_new_object(&draft->arena);
  evaluation_to_json(json, evaluation);
  add_text(draft, "evaluation",
           text_format(&draft->arena, "%s\n", json_print(&draft->arena, json)));
}

// What the fold needs stands in the event itself, so that a replay reads no evaluation.
static void add_evaluation(Draft *draft, const Evaluation *evaluation) {
  add_string(draft, "verdict", verdict_name(evaluation->verdict));
  if (evaluation->verdict == VERDICT_OK) {
    cJSON_AddNumberToObject(draft->json, "time_us", evaluation->time_us);
    if (evaluation->baseline != BASELINE_KERNEL)
      add_string(draft, "baseline", baseline_name(evaluation->baseline));
    cJSON_AddNumberToObject(draft->json, "speedup", evaluation->speedup);
    cJSON_AddNumberToObject(draft->json, "sol_us", evaluation->sol_us);
    cJSON_AddNumberToObject(draft->json, "sol_score", evaluation->sol_score);
    cJSON_AddNumberToObject(draft->json, "noise", evaluation->noise);
    cJSON_AddNumberToObject(draft->json, "cell", cell_index(evaluation->cell));
  }
  Str line = str_between(evaluation->message, strchrnul(evaluation->message, '\n'));
  add_string(draft, "reason",
             unicode_truncate(&draft->arena, str_copy(&draft->arena, line), REASON_BYTES));
  store_evaluation(draft, evaluation);
}

void journal_stage(History *history, const Candidate *candidate, Stage stage,
                   const Evaluation *evaluation) {
  Draft draft;
  begin(&draft, history, "stage", candidate);
  add_flag(&draft, "confirmed", stage == STAGE_CONFIRMED);
  add_evaluation(&draft, evaluation);
  end(&draft);
}

void journal_retime(History *history, const Candidate *rival, const Evaluation *evaluation,
                    const Candidate *contender) {
  Draft draft;
  begin(&draft, history, "retime", rival);
  add_id(&draft, "beside", contender);
  add_evaluation(&draft, evaluation);
  end(&draft);
}

// "7 edit: ok, 2.31x modelled"
static const char *summarize(Arena *arena, const History *history, const Candidate *candidate) {
  const Outcome *outcome = &candidate->outcome;
  Buffer summary = {.arena = arena};
  buffer_printf(&summary, "%d %s: %s", candidate->id, origin_name(candidate->origin),
                verdict_name(outcome->verdict));
  if (outcome->verdict != VERDICT_OK) return buffer_text(&summary);
  if (outcome->baseline == BASELINE_NONE)
    buffer_printf(&summary, ", %.3g us", outcome->time_us);
  else
    buffer_printf(&summary, ", %.3gx", outcome->speedup);
  buffer_puts(&summary, history->device.measured ? " measured" : " modelled");
  return buffer_text(&summary);
}

static void commit(History *history, const Candidate *candidate) {
  const CandidateTexts *texts = &candidate->texts;
  StoreFile files[] = {
      {"kernel.cu", &texts->source}, {"evaluation.json", &texts->evaluation},
      {"system.md", &texts->system}, {"prompt.md", &texts->prompt},
      {"reply.md", &texts->reply},
  };
  Arena arena = {0};
  int64_t parents[COUNT(candidate->parents)];
  StoreCandidate stored = {.id = candidate->id,
                           .summary = summarize(&arena, history, candidate),
                           .parents = parents,
                           .files = files,
                           .file_count = COUNT(files)};
  for (size_t i = 0; i < COUNT(parents) && candidate->parents[i]; i++)
    parents[stored.parent_count++] = candidate->parents[i]->id;
  store_commit(history->store, &stored);
  arena_free(&arena);
}

void journal_verdict(History *history, const Candidate *candidate, const Evaluation *evaluation,
                     const Candidate *same_as, bool tunable) {
  Draft draft;
  begin(&draft, history, "verdict", candidate);
  add_evaluation(&draft, evaluation);
  add_string(&draft, "fingerprint", same_as ? NULL : evaluation->fingerprint);
  add_id(&draft, "same_as", same_as);
  add_flag(&draft, "tunable", tunable);
  end(&draft);
  commit(history, candidate);
}

void journal_restore_commits(History *history) {
  if (!history->judged.count || store_has_commit(history->store, history->judged.items[0]->id))
    return;
  for (size_t i = 0; i < history->judged.count; i++)
    if (!store_has_commit(history->store, history->judged.items[i]->id))
      commit(history, history->judged.items[i]);
}

void journal_trial(History *history, const Candidate *tuned, uint64_t job,
                   const Evaluation *evaluation) {
  Draft draft;
  begin(&draft, history, "trial", tuned);
  json_add_u64(draft.json, "job", job);
  store_evaluation(&draft, evaluation);
  end(&draft);
}

void journal_tuned(History *history, const Candidate *tuned) {
  Draft draft;
  begin(&draft, history, "tuned", tuned);
  end(&draft);
}
