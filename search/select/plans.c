#include "search/select/plans.h"

#include <math.h>
#include <strings.h>

const char *plan_status_name(PlanStatus status) {
  static const char *const names[] = {
      [PLAN_OPEN] = "open", [PLAN_PAID_OFF] = "paid_off", [PLAN_LEFT] = "left"};
  return names[status];
}

Plan *plans_find(const PlanTree *tree, int64_t id) {
  return id >= 1 && (size_t)id <= tree->all.count ? tree->all.items[id - 1] : NULL;
}

static void close_plan(PlanTree *tree, Plan *plan, PlanStatus status) {
  size_t kept = 0;
  for (size_t i = 0; i < tree->open_count; i++)
    if (tree->open[i] != plan) tree->open[kept++] = tree->open[i];
  tree->open_count = kept;
  plan->status = status;
}

void plans_leave(PlanTree *tree, Plan *plan) {
  if (plan->status == PLAN_OPEN) close_plan(tree, plan, PLAN_LEFT);
}

double plan_promise(const Plan *plan) {
  bool has_base = plan->base && candidate_works(plan->base);
  double fitness = has_base ? candidate_fitness(plan->base) : 1;
  if (plan->best && candidate_works(plan->best))
    fitness = sqrt(fitness * candidate_fitness(plan->best));
  return pow(fitness, 4) / (1 + plan->stale);
}

static Plan *least_promising(const PlanTree *tree) {
  Plan *least = tree->open[0];
  for (size_t i = 1; i < tree->open_count; i++)
    if (plan_promise(tree->open[i]) < plan_promise(least)) least = tree->open[i];
  return least;
}

Plan *plans_propose(PlanTree *tree, Arena *arena, const char *text, const Candidate *base) {
  for (size_t i = 0; i < tree->open_count; i++)
    if (strcasecmp(tree->open[i]->text, text) == 0) return tree->open[i];
  if (tree->open_count == MAX_OPEN_PLANS) plans_leave(tree, least_promising(tree));
  Plan *plan = NEW(arena, Plan, 1);
  *plan = (Plan){.id = (int)tree->all.count + 1,
                 .parent = base ? base->plan : 0,
                 .text = text_copy(arena, text),
                 .base = base};
  PUSH(arena, tree->all, plan);
  tree->open[tree->open_count++] = plan;
  return plan;
}

void plans_record(PlanTree *tree, const Candidate *candidate) {
  Plan *plan = plans_find(tree, candidate->plan);
  if (!plan) return;
  bool gain = candidate_works(candidate) && outcome_beats(&candidate->outcome, plan->best);
  if (candidate_is_reply(candidate)) plan->tries++, plan->stale++;
  if (gain) plan->best = candidate, plan->stale = 0;

  if (gain && outcome_beats(&candidate->outcome, plan->base))
    close_plan(tree, plan, PLAN_PAID_OFF);
  else if (plan->stale >= PLAN_PATIENCE)
    plans_leave(tree, plan);
}
