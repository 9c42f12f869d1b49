#include "search/journal/fold.h"

#include <math.h>
#include <stdio.h>

#include "search/journal/memory.h"

static bool damaged(Error *err, const char *what) {
  return FAIL(err, ERROR_INPUT, "%s is missing or impossible", what);
}

static StoreKey read_key(const cJSON *object, const char *name) {
  StoreKey key;
  snprintf(key.hex, sizeof key.hex, "%s", json_string(object, name, ""));
  return key;
}

static Candidate *find(const History *history, const cJSON *id) {
  bool known = json_is_integer(id) && history_find(history, (int64_t)id->valuedouble);
  return known ? history->candidates.items[id->valueint - 1] : NULL;
}

static Candidate *find_unjudged(const History *history, const cJSON *id) {
  Candidate *candidate = find(history, id);
  return candidate && !candidate->judged ? candidate : NULL;
}

static Candidate *find_judged(const History *history, const cJSON *id) {
  Candidate *candidate = find(history, id);
  return candidate && candidate->judged ? candidate : NULL;
}

static bool fold_start(History *history, const cJSON *event, Error *err) {
  Arena *arena = &history->arena;
  const char *text = store_get_text(arena, history->store, read_key(event, "problem").hex, err);
  const cJSON *problem = text ? json_parse(arena, (Source){"problem", text}, err) : NULL;
  history->problem = problem ? problem_from_json(arena, problem, err) : NULL;
  history->seed = json_u64(event, "seed", 0);
  DeviceInfo *device = &history->device;
  snprintf(device->id, sizeof device->id, "%s", json_string(event, "device", ""));
  device->measured = json_is_true(event, "measured");
  device->chip = chip_from_json(json_get(event, "chip"));
  return history->problem;
}

static bool fold_settings(History *history, const cJSON *event, Error *err UNUSED) {
  RunSettings *settings = &history->settings;
  *settings = (RunSettings){.models = json_texts(&history->arena, event, "models"),
                            .budget = (int)json_integer(event, "budget", 0),
                            .samples = (int)json_integer(event, "samples", 0)};
  for (Mechanism mechanism = 0; mechanism < MECHANISM_COUNT; mechanism++)
    settings->off[mechanism] = json_is_true(json_get(event, "off"), mechanism_name(mechanism));
  return true;
}

static bool fold_stop(History *history, const cJSON *event, Error *err) {
  for (history->stop = 0; history->stop < STOP_COUNT; history->stop++)
    if (text_equal(stop_name(history->stop), json_string(event, "reason", ""))) return true;
  return damaged(err, "the reason");
}

static bool fold_guidance(History *history, const cJSON *event, Error *err UNUSED) {
  Guidebook *book = &history->guidebook;
  bool base = json_is_true(event, "base");
  if (base) book->live_count = 0;
  guidebook_add(book, &history->arena, read_key(event, "text").hex, -1, 0);
  if (base) history->memory->base_guidance = book->live[0];
  return true;
}

static Candidate *add_candidate(History *history, const cJSON *event, Error *err) {
  Candidate *candidate = NEW(&history->arena, Candidate, 1);
  *candidate = (Candidate){.id = (int)history->candidates.count + 1,
                           .island = EVERY_ISLAND,
                           .texts.source = read_key(event, "source"),
                           .reason = ""};
  for (int i = 0; i < 2; i++)
    candidate->parents[i] = find(history, cJSON_GetArrayItem(json_get(event, "parents"), i));
  if (!origin_parse(&candidate->origin, json_string(event, "origin", "")) ||
      json_integer(event, "id", 0) != candidate->id) {
    damaged(err, "the candidate's id or origin");
    return NULL;
  }
  PUSH(&history->arena, history->candidates, candidate);
  PUSH(&history->arena, history->memory->unjudged, candidate);
  return candidate;
}

static bool fold_kernel(History *history, const cJSON *event, Error *err) {
  Candidate *candidate = add_candidate(history, event, err);
  if (!candidate) return false;
  if (candidate_is_reply(candidate)) return damaged(err, "the origin");
  candidate->author = text_copy(&history->arena, json_string(event, "author", ""));
  history->seeded |= candidate->origin == ORIGIN_SEED || candidate->origin == ORIGIN_IMPORT;
  const Candidate *parent = candidate->parents[0];
  if (!parent) {
    PUSH(&history->arena, history->memory->starters, candidate);
    return true;
  }
  candidate->by_model = parent->by_model;
  candidate->reviewed = parent->reviewed;
  candidate->island = parent->island;
  candidate->plan = parent->plan;
  return true;
}

static Spending read_cost(const cJSON *event, int replies) {
  const cJSON *tokens = json_get(event, "tokens");
  return (Spending){.replies = replies,
                    .usage = {json_integer(tokens, "input", 0), json_integer(tokens, "output", 0),
                              json_integer(tokens, "cache_read", 0),
                              json_integer(tokens, "cache_write", 0)},
                    .dollars = json_number(event, "dollars", 0)};
}

static bool fold_reserve(History *history, const cJSON *event, Error *err) {
  history->reserved_dollars = json_number(event, "dollars", -1);
  return history->reserved_dollars >= 0 || damaged(err, "the sum");
}

static bool fold_charge(History *history, const cJSON *event, Error *err UNUSED) {
  Spending cost = read_cost(event, 0);
  spending_add(&history->spent, &cost);
  return true;
}

// Returns the model's name.
static const char *pay(History *history, const cJSON *event, const Spending *cost) {
  Memory *memory = history->memory;
  spending_add(&history->spent, cost);
  history->dollars_unknown |= !cJSON_IsNumber(json_get(event, "dollars"));
  const char *name = json_string(event, "model", "");
  size_t index = memory_find_model(memory, name);
  if (index == memory->models.count) {
    PUSH(&history->arena, memory->models, (ModelRecord){.name = text_copy(&history->arena, name)});
    PUSH(&history->arena, memory->model_arms, (Arm){0});
  }
  ModelRecord *model = &memory->models.items[index];
  model->dearest = fmax(model->dearest, cost->dollars);
  model->trim = (int)json_integer(event, "trim", 0);
  return model->name;
}

// A reply carries out the plan that it was given, or else the one that it states.
static void follow_plans(History *history, Candidate *candidate, const cJSON *event) {
  PlanTree *tree = &history->plans;
  const Plan *plan = plans_find(tree, json_integer(event, "plan", 0));
  const char *stated = json_string(event, "stated", NULL);
  if (!plan && stated)
    plan = plans_propose(tree, &history->arena, stated, candidate_base(candidate));
  candidate->plan = plan ? plan->id : 0;

  const cJSON *item;
  cJSON_ArrayForEach (item, json_get(event, "drop")) {
    Plan *dropped = plans_find(tree, item->valueint);
    if (dropped) plans_leave(tree, dropped);
  }
  candidate->ideas = json_texts(&history->arena, event, "next");
}

static bool read_lineage(History *history, Candidate *candidate, const cJSON *event, Error *err) {
  int64_t island = json_integer(event, "island", EVERY_ISLAND);
  int64_t guidance = json_integer(event, "guidance", -1);
  if (!candidate_is_reply(candidate)) return damaged(err, "the origin");
  if (guidance < 0 || (size_t)guidance >= history->guidebook.all.count)
    return damaged(err, "the guidance");
  candidate->island = island < 0 ? EVERY_ISLAND : (int)(island % ISLAND_COUNT);
  candidate->guidance = (int)guidance;
  if (candidate->origin == ORIGIN_REPAIR && candidate->parents[0]) {
    candidate->repairs = candidate->parents[0]->repairs + 1;
    candidates_remove(&history->memory->repairable, candidate->parents[0]);
  }
  follow_plans(history, candidate, event);
  const char *revised = json_string(event, "revised", NULL);
  if (revised)
    guidebook_add(&history->guidebook, &history->arena, revised, (int)guidance, candidate->id);
  return true;
}

static bool fold_reply(History *history, const cJSON *event, Error *err) {
  Spending cost = read_cost(event, 1);
  const char *model = pay(history, event, &cost);
  Candidate *reviewed = find_unjudged(history, json_get(event, "reviewed"));
  if (reviewed) {
    reviewed->reason = text_copy(&history->arena, json_string(event, "objection", ""));
    reviewed->reviewed = true;
    reviewed->vetoed = *reviewed->reason;
  }
  if (!json_get(event, "id")) return true;

  Candidate *candidate = add_candidate(history, event, err);
  if (!candidate) return false;
  candidate->by_model = true;
  candidate->author = model;
  candidate->cost = cost;
  candidate->texts.system = read_key(event, "system");
  candidate->texts.prompt = read_key(event, "prompt");
  candidate->texts.reply = read_key(event, "reply");
  const char *failure = json_string(event, "failure", NULL);
  if (failure) candidate->reason = text_copy(&history->arena, failure);
  return read_lineage(history, candidate, event, err);
}

// Gives the candidate all of the evaluation but the outcome.
static bool read_evaluation(Outcome *out, History *history, Candidate *candidate,
                            const cJSON *event, Error *err) {
  int64_t cell = json_integer(event, "cell", 0);
  *out = (Outcome){.time_us = json_number(event, "time_us", NAN),
                   .speedup = json_number(event, "speedup", NAN),
                   .sol_us = json_number(event, "sol_us", NAN),
                   .sol_score = json_number(event, "sol_score", NAN),
                   .noise = json_number(event, "noise", 0)};
  if (!candidate || cell < 0 || cell >= CELL_COUNT) return damaged(err, "the candidate or cell");
  if (!verdict_parse(&out->verdict, json_string(event, "verdict", "")) ||
      !baseline_parse(&out->baseline, json_string(event, "baseline", "kernel")) ||
      (out->verdict == VERDICT_OK && !(outcome_fitness(out) > 0)))
    return damaged(err, "the verdict");
  out->cell = cell_at((int)cell);
  candidate->texts.evaluation = read_key(event, "evaluation");
  const char *reason = json_string(event, "reason", NULL);
  if (reason) candidate->reason = text_copy(&history->arena, reason);
  return true;
}

static bool fold_stage(History *history, const cJSON *event, Error *err) {
  Candidate *candidate = find_unjudged(history, json_get(event, "id"));
  Outcome outcome;
  if (!read_evaluation(&outcome, history, candidate, event, err)) return false;
  candidate->outcome = outcome;
  candidate->confirmed = json_is_true(event, "confirmed");
  candidate->stage = candidate->confirmed ? STAGE_CONFIRMED : STAGE_CONTENDER;
  return true;
}

static bool fold_retime(History *history, const cJSON *event, Error *err) {
  Candidate *rival = find_judged(history, json_get(event, "id"));
  Candidate *contender = find_unjudged(history, json_get(event, "beside"));
  Outcome outcome;
  if (!contender) return damaged(err, "the contender");
  if (!read_evaluation(&outcome, history, rival, event, err)) return false;
  memory_revise(history, rival, outcome);
  contender->stage = STAGE_COMPARED;
  return true;
}

static bool fold_verdict(History *history, const cJSON *event, Error *err) {
  Memory *memory = history->memory;
  Candidate *candidate = find_unjudged(history, json_get(event, "id"));
  Outcome outcome;
  if (!read_evaluation(&outcome, history, candidate, event, err)) return false;
  candidate->outcome = outcome;
  candidate->judged = true;
  candidate->spent = history->spent;
  candidate->same_as = find_judged(history, json_get(event, "same_as"));
  candidate->vetoed |= candidate->same_as && candidate->same_as->vetoed;
  const char *fingerprint = json_string(event, "fingerprint", NULL);
  if (fingerprint) seen_add(&memory->seen, &history->arena, fingerprint, candidate);
  if (json_is_true(event, "tunable") && candidate_works(candidate))
    PUSH(&history->arena, memory->untuned, candidate);
  memory_learn(history, candidate);
  return true;
}

static bool fold_trial(History *history, const cJSON *event, Error *err) {
  Memory *memory = history->memory;
  const Candidate *tuned = find_judged(history, json_get(event, "id"));
  if (!tuned) return damaged(err, "the candidate");
  if (memory->tuning != tuned) memory->trials.count = 0;
  memory->tuning = tuned;
  PUSH(&history->arena, memory->trials,
       (TrialRecord){json_u64(event, "job", 0), read_key(event, "evaluation")});
  return true;
}

static bool fold_tuned(History *history, const cJSON *event, Error *err UNUSED) {
  Memory *memory = history->memory;
  candidates_remove(&memory->untuned, find(history, json_get(event, "id")));
  memory->tuning = NULL;
  memory->trials.count = 0;
  return true;
}

bool fold_event(History *history, const cJSON *event, Error *err) {
  static const struct {
    const char *name;
    bool (*fold)(History *history, const cJSON *event, Error *err);
  } kinds[] = {
      {"reply", fold_reply},     {"verdict", fold_verdict},   {"trial", fold_trial},
      {"stage", fold_stage},     {"retime", fold_retime},     {"kernel", fold_kernel},
      {"tuned", fold_tuned},     {"guidance", fold_guidance}, {"start", fold_start},
      {"stop", fold_stop},       {"settings", fold_settings}, {"charge", fold_charge},
      {"reserve", fold_reserve},
  };
  const char *name = json_string(event, "event", "");
  history->stop = STOP_NONE;
  history->memory->events++;
  for (size_t i = 0; i < COUNT(kinds); i++) {
    if (!text_equal(name, kinds[i].name)) continue;
    if (kinds[i].fold(history, event, err)) return true;
    error_prefix(err, "%s: the journal is damaged: in a `%s` event, ", history->folder, name);
    return false;
  }
  return FAIL(err, ERROR_INPUT,
              "%s: the journal has an unknown event `%.40s`; a newer kernelite may have written it",
              history->folder, name);
}
