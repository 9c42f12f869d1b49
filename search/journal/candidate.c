#include "search/journal/candidate.h"

#include <assert.h>

static const char *const origin_names[ORIGIN_COUNT] = {
    [ORIGIN_WRITE] = "write",         [ORIGIN_EDIT] = "edit",     [ORIGIN_REWRITE] = "rewrite",
    [ORIGIN_CROSSOVER] = "crossover", [ORIGIN_REPAIR] = "repair", [ORIGIN_SEED] = "seed",
    [ORIGIN_BASELINE] = "baseline",   [ORIGIN_IMPORT] = "import", [ORIGIN_TUNE] = "tune",
};

const char *origin_name(Origin origin) {
  return origin_names[origin];
}

bool origin_parse(Origin *out, const char *name) {
  for (*out = 0; *out < ORIGIN_COUNT; ++*out)
    if (text_equal(name, origin_names[*out])) return true;
  return false;
}

int cell_index(Cell cell) {
  return (cell.memory * CELL_LEVELS + cell.compute) * CELL_LEVELS + cell.parallelism;
}

Cell cell_at(int index) {
  return (Cell){.memory = index / CELL_LEVELS / CELL_LEVELS,
                .compute = index / CELL_LEVELS % CELL_LEVELS,
                .parallelism = index % CELL_LEVELS};
}

void spending_add(Spending *sum, const Spending *part) {
  sum->replies += part->replies;
  usage_add(&sum->usage, part->usage);
  sum->dollars += part->dollars;
}

void usage_to_json(cJSON *object, Usage usage) {
  cJSON *tokens = cJSON_AddObjectToObject(object, "tokens");
  cJSON_AddNumberToObject(tokens, "input", (double)usage.input);
  cJSON_AddNumberToObject(tokens, "output", (double)usage.output);
  cJSON_AddNumberToObject(tokens, "cache_read", (double)usage.cache_read);
  cJSON_AddNumberToObject(tokens, "cache_write", (double)usage.cache_write);
}

void parents_to_json(cJSON *object, const Candidate *const parents[2]) {
  cJSON *ids = cJSON_AddArrayToObject(object, "parents");
  for (size_t i = 0; i < 2 && parents[i]; i++)
    cJSON_AddItemToArray(ids, cJSON_CreateNumber(parents[i]->id));
}

bool candidate_is_reply(const Candidate *candidate) {
  return (int)candidate->origin < OPERATOR_COUNT;
}

bool candidate_works(const Candidate *candidate) {
  return candidate->judged && candidate->outcome.verdict == VERDICT_OK && !candidate->vetoed;
}

const Candidate *candidate_base(const Candidate *candidate) {
  const Candidate *base = candidate->parents[0];
  while (base && !candidate_works(base)) base = base->parents[0];
  return base;
}

Outcome outcome_of(const Evaluation *evaluation) {
  return (Outcome){
      .verdict = evaluation->verdict,
      .baseline = evaluation->baseline,
      .time_us = evaluation->time_us,
      .speedup = evaluation->speedup,
      .sol_us = evaluation->sol_us,
      .sol_score = evaluation->sol_score,
      .noise = evaluation->noise,
      .cell = evaluation->cell,
  };
}

double outcome_fitness(const Outcome *outcome) {
  if (outcome->baseline != BASELINE_NONE) return outcome->speedup;
  return MAX(outcome->sol_us, LEAST_SOL_US) / outcome->time_us;
}

double candidate_fitness(const Candidate *candidate) {
  return outcome_fitness(&candidate->outcome);
}

Evaluation evaluation_copy(Arena *arena, const Evaluation *evaluation) {
  cJSON *json = json_new_object(arena);
  evaluation_to_json(json, evaluation);
  Evaluation copy;
  Error err;
  bool read = evaluation_from_json(&copy, arena, json, &err);
  assert(read && "every evaluation has been through JSON before");
  (void)read;
  return copy;
}

bool outcome_beats(const Outcome *outcome, const Candidate *rival) {
  if (outcome->verdict != VERDICT_OK) return false;
  if (!rival) return true;
  double noise = MAX(outcome->noise, rival->outcome.noise);
  return outcome_fitness(outcome) > candidate_fitness(rival) * (1 + noise);
}
