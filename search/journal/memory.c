#include "search/journal/memory.h"

#include <math.h>

void candidates_remove(Candidates *list, const Candidate *candidate) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] != candidate) list->items[kept++] = list->items[i];
  list->count = kept;
}

bool candidates_contain(const Candidates *list, const Candidate *candidate) {
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] == candidate) return true;
  return false;
}

size_t memory_find_model(const Memory *memory, const char *name) {
  size_t i = 0;
  while (i < memory->models.count && !text_equal(memory->models.items[i].name, name)) i++;
  return i;
}

ModelRecord memory_model(const Memory *memory, const char *name) {
  size_t i = memory_find_model(memory, name);
  return i < memory->models.count ? memory->models.items[i] : (ModelRecord){.name = name};
}

bool memory_contends(const Candidate **rival, const History *history, const Candidate *candidate,
                     const Outcome *outcome) {
  if (outcome_beats(outcome, *rival = history->best)) return true;
  return candidate->by_model && outcome_beats(outcome, *rival = history->best_by_model);
}

// True if it is now the run's best.
static bool offer_crown(History *history, const Candidate *candidate) {
  if (!candidate->confirmed || !candidate_works(candidate)) return false;
  if (candidate->by_model && outcome_beats(&candidate->outcome, history->best_by_model))
    history->best_by_model = candidate;
  if (outcome_beats(&candidate->outcome, history->best)) history->best = candidate;
  return history->best == candidate;
}

// A duplicate brings the kernel that it repeats to its island, which is no achievement.
static Placement place(History *history, const Candidate *candidate) {
  const Candidate *kernel = candidate->same_as ? candidate->same_as : candidate;
  for (int island = 0; island < ISLAND_COUNT; island++)
    if (candidate->island == island || candidate->island == EVERY_ISLAND)
      archive_offer(&history->memory->islands[island], kernel);
  return candidate->same_as ? PLACEMENT_NONE : archive_offer(&history->archive, candidate);
}

// Each island's best goes to the next in the ring.
static void migrate(Memory *memory) {
  const Candidate *ranked[ISLAND_COUNT][CELL_COUNT] = {0};
  for (int island = 0; island < ISLAND_COUNT; island++)
    archive_rank(ranked[island], &memory->islands[island]);
  for (int island = 0; island < ISLAND_COUNT; island++)
    if (ranked[island][0])
      archive_offer(&memory->islands[(island + 1) % ISLAND_COUNT], ranked[island][0]);
}

// Modelled times have no noise, so a champion may lead by a hair. That is not progress.
static void mark_progress(Memory *memory, const Candidate *champion) {
  static const double least_step = 1.005;
  const Candidate *last = memory->milestone;
  if (!last || !candidate_works(last) ||
      candidate_fitness(champion) >= least_step * candidate_fitness(last))
    memory->milestone = champion;
}

static double credit_for(const Memory *memory, const Candidate *candidate, Placement placement) {
  static const double rewards[] = {
      [PLACEMENT_NONE] = 0.05, [PLACEMENT_FILLED] = 0.3, [PLACEMENT_REPLACED] = 0.4};
  if (!candidate_works(candidate) || candidate->same_as) return 0;
  return candidate == memory->milestone ? 1 : rewards[placement];
}

// The choices that went into a reply's prompt share its reward.
static void credit_choices(History *history, const Candidate *candidate, double reward) {
  Memory *memory = history->memory;
  double dollars = candidate->cost.dollars;
  bandit_record(memory->operators, OPERATOR_COUNT, candidate->origin, reward, dollars);
  bandit_record(memory->model_arms.items, memory->model_arms.count,
                memory_find_model(memory, candidate->author), reward, dollars);

  // Gains get rarer as a run goes on, which must not count against later guidance.
  Guidance *guidance = history->guidebook.all.items[candidate->guidance];
  memory->recent_reward += (reward - memory->recent_reward) / MIN(history->judged_replies, 8);
  guidance->uses++;
  guidance->reward += reward - memory->recent_reward;
  if (candidate_works(candidate))
    guidance->best = fmax(guidance->best, candidate_fitness(candidate));
}

static void credit_parent(History *history, const Candidate *candidate, Placement placement) {
  const Candidate *base = candidate_base(candidate);
  if (!base) return;
  Candidate *parent = history->candidates.items[base->id - 1];
  parent->children++;
  parent->fruitful += placement != PLACEMENT_NONE;
  if (candidate_works(candidate)) moves_record(&history->memory->moves, base, candidate);
}

// The ideas of a reply set out from its kernel, unless that is no better than what it came from.
static void open_plans(History *history, const Candidate *candidate) {
  const Candidate *base = candidate_base(candidate);
  if (candidate_works(candidate) && outcome_beats(&candidate->outcome, base)) base = candidate;
  for (size_t i = 0; i < candidate->ideas.count; i++)
    plans_propose(&history->plans, &history->arena, candidate->ideas.items[i], base);
}

static void queue_repair(History *history, const Candidate *candidate) {
  Candidates *queue = &history->memory->repairable;
  if (candidate_works(candidate) || !*candidate->texts.source.hex || candidate->same_as ||
      candidate->origin == ORIGIN_TUNE || candidate->repairs >= MAX_REPAIRS)
    return;
  if (queue->count == MAX_REPAIRABLE) candidates_remove(queue, queue->items[0]);
  PUSH(&history->arena, *queue, candidate);
}

void memory_learn(History *history, Candidate *candidate) {
  candidates_remove(&history->memory->unjudged, candidate);
  PUSH(&history->arena, history->judged, candidate);
  candidate->champion = offer_crown(history, candidate);
  if (candidate->champion) mark_progress(history->memory, candidate);
  Placement placement = place(history, candidate);
  plans_record(&history->plans, candidate);
  open_plans(history, candidate);
  queue_repair(history, candidate);
  if (!candidate_is_reply(candidate)) return;

  history->judged_replies++;
  history->verdicts[candidate->outcome.verdict]++;
  credit_choices(history, candidate, credit_for(history->memory, candidate, placement));
  credit_parent(history, candidate, placement);
  if (history->judged_replies % MIGRATION_PERIOD == 0) migrate(history->memory);
}

// A kernel that was accepted has now failed: the next best take its places.
static void depose(History *history, const Candidate *candidate) {
  archive_remove(&history->archive, candidate);
  for (int island = 0; island < ISLAND_COUNT; island++)
    archive_remove(&history->memory->islands[island], candidate);
  candidates_remove(&history->memory->untuned, candidate);
  history->best = history->best_by_model = NULL;
  for (size_t i = 0; i < history->judged.count; i++) {
    offer_crown(history, history->judged.items[i]);
    place(history, history->judged.items[i]);
  }
}

void memory_revise(History *history, Candidate *candidate, Outcome outcome) {
  if (candidate_is_reply(candidate)) {
    history->verdicts[candidate->outcome.verdict]--;
    history->verdicts[outcome.verdict]++;
  }
  outcome.cell = candidate->outcome.cell;
  candidate->outcome = outcome;
  if (!candidate_works(candidate)) depose(history, candidate);
}
