// plans.h: a tree of ideas for making the kernel faster, kept apart from the kernels that try them.
//
// A plan stays open through buggy and slow tries, until one beats the kernel that it set out from
// or its patience runs out. A zeroed PlanTree is empty.
#pragma once

#include "search/candidate.h"

enum { MAX_OPEN_PLANS = 24, PLAN_PATIENCE = 3, PLAN_MAX_BYTES = 300 };

typedef enum { PLAN_OPEN, PLAN_PAID_OFF, PLAN_LEFT } PlanStatus;

typedef struct {
  int id;     // from 1
  int parent; // the plan that `base` carries out, or 0
  const char *text;
  PlanStatus status;
  const Candidate *base; // the kernel to improve on; may be NULL
  const Candidate *best; // the fastest try that works, or NULL
  int tries;
  int stale; // tries since the last that was a gain
} Plan;

typedef struct {
  VEC(Plan *) all; // plan `id` is item id − 1
  Plan *open[MAX_OPEN_PLANS];
  size_t open_count;
} PlanTree;

// What a reply says about plans.
typedef struct {
  const char *stated; // the plan of its own kernel, or NULL
  Texts next;         // ideas for later
  VEC(int) drop;      // the ids of plans to give up
} PlanNotes;

const char *plan_status_name(PlanStatus status);

// NULL if there is no such plan.
Plan *plans_find(const PlanTree *tree, int64_t id);

// Opens a plan, or gives the open one with the same words. The least promising makes room for it.
Plan *plans_propose(PlanTree *tree, Arena *arena, const char *text, const Candidate *base);

// Learns from a judged try at a plan.
void plans_record(PlanTree *tree, const Candidate *candidate);

void plans_leave(PlanTree *tree, Plan *plan);

// Above 0, and higher for a plan that sets out from a fast kernel and has not failed often.
double plan_promise(const Plan *plan);
