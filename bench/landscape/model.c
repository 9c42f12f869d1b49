// The synthetic model. It reads the prompt that prompts/request.md of this folder makes.
#include <stdlib.h>
#include <string.h>

#include "bench/landscape/landscape.h"

// Ideas are numbered: first the moves to each level of each axis, then these.
enum { IDEA_TRICKS = AXES * CELL_LEVELS, IDEA_DEEP = IDEA_TRICKS + TRICKS, IDEA_POLISH };

typedef struct {
  const char *task;
  double move, trick; // the odds of each kind of idea; otherwise it polishes
  double bug;
  int tokens;
} Habit;

static const Habit habits[] = {
    {"task edit", 0.2, 0.3, 0.15, 800},  {"task rewrite", 0.6, 0.2, 0.25, 2500},
    {"task crossover", 0, 0, 0.3, 2500}, {"task write", 0, 0, 0.4, 2500},
    {"task repair", 0, 0, 0.35, 800},
};

static const double FOLLOWS_PLAN = 0.9, FOLLOWS_HINT = 0.5, HEEDS_GUIDANCE = 0.8;
static const double POLISH_WORKS = 0.6, BOLD_IDEA_BUG = 0.15;

typedef struct {
  Rng *rng;
  const char *prompt;
  const Habit *habit;
  Design design;
} Mind;

static bool chance(Mind *mind, double odds) {
  return rng_unit(mind->rng) < odds;
}

static int below(Mind *mind, int bound) {
  return (int)rng_below(mind->rng, (uint64_t)bound);
}

// One of the numbers that follow `key` in the prompt, or −1.
static int pick_number(Mind *mind, const char *key) {
  int picked = -1, seen = 0;
  for (const char *at = mind->prompt; (at = strstr(at, key)); at++)
    if (below(mind, ++seen) == 0) picked = (int)strtol(at + strlen(key), NULL, 10);
  return picked;
}

static bool is_warned_of(const Mind *mind, int idea) {
  for (const char *at = mind->prompt; (at = strstr(at, "avoid ")); at++)
    if (strtol(at + strlen("avoid "), NULL, 10) == idea) return true;
  return false;
}

static int think_of_move(Mind *mind) {
  int hinted = pick_number(mind, "\nhint ");
  if (hinted >= 0 && chance(mind, FOLLOWS_HINT)) return hinted;
  int axis = below(mind, AXES), level = mind->design.levels[axis];
  bool up = level == 0 || (level < CELL_LEVELS - 1 && chance(mind, 0.7));
  return axis * CELL_LEVELS + level + (up ? 1 : -1);
}

static int think_once(Mind *mind, double move, double trick) {
  double draw = rng_unit(mind->rng);
  if (draw < move) return think_of_move(mind);
  return draw < move + trick ? IDEA_TRICKS + below(mind, TRICKS + 1) : IDEA_POLISH;
}

static int think(Mind *mind, double move, double trick) {
  int idea = think_once(mind, move, trick);
  while (is_warned_of(mind, idea) && chance(mind, HEEDS_GUIDANCE))
    idea = think_once(mind, move, trick);
  return idea;
}

static void polish(Mind *mind) {
  Design *design = &mind->design;
  if (!chance(mind, POLISH_WORKS))
    design->polish = MAX(design->polish - 1, 0);
  else if (design->deep == 1 && (design->polish == MAX_POLISH || chance(mind, 0.5)))
    design->deep++;
  else
    design->polish = MIN(design->polish + 1, MAX_POLISH);
}

// Going on with a plan that the kernel already follows means polishing it.
static void carry_out(Mind *mind, int idea, bool planned) {
  Design *design = &mind->design;
  int *level = &design->levels[idea / CELL_LEVELS % AXES];
  int trick = idea >= IDEA_TRICKS && idea < IDEA_DEEP ? 1 << (idea - IDEA_TRICKS) : 0;
  if (idea < IDEA_TRICKS && *level != idea % CELL_LEVELS) {
    *level = idea % CELL_LEVELS;
    design->polish /= 2;
    design->buggy = chance(mind, BOLD_IDEA_BUG);
  } else if (idea == IDEA_DEEP && !design->deep) {
    design->deep = 1;
    design->buggy = chance(mind, BOLD_IDEA_BUG);
  } else if (trick && !(planned && design->tricks & trick)) {
    design->tricks ^= trick;
  } else {
    polish(mind);
  }
}

static void invent(Mind *mind) {
  Design *design = &mind->design;
  for (int axis = 0; axis < AXES; axis++) design->levels[axis] = below(mind, CELL_LEVELS - 1);
  design->polish = below(mind, MAX_POLISH);
  design->tricks = below(mind, 1 << TRICKS);
  design->tricks &= below(mind, 1 << TRICKS);
}

static void combine(Mind *mind, const Design *other) {
  Design *design = &mind->design;
  for (int axis = 0; axis < AXES; axis++)
    if (chance(mind, 0.5)) design->levels[axis] = other->levels[axis];
  int mask = below(mind, 1 << TRICKS);
  design->tricks = (design->tricks & mask) | (other->tricks & ~mask);
  design->polish = (design->polish + other->polish) / 2;
  if (chance(mind, 0.5)) design->deep = other->deep;
}

// Returns the idea that it tried, or −1.
static int change_design(Mind *mind) {
  const Habit *habit = mind->habit;
  const char *cursor = mind->prompt;
  Design other;
  int idea = -1;
  if (!design_read(&mind->design, &cursor)) {
    invent(mind);
  } else if (design_read(&other, &cursor)) {
    combine(mind, &other);
  } else if (mind->design.buggy) {
    mind->design.buggy = false;
  } else {
    idea = pick_number(mind, "\nplan idea ");
    bool planned = idea >= 0 && chance(mind, FOLLOWS_PLAN);
    if (!planned) idea = think(mind, habit->move, habit->trick);
    carry_out(mind, idea, planned);
  }
  // No two bugs are alike.
  if (mind->design.buggy || chance(mind, habit->bug)) mind->design.buggy = 1 + below(mind, 1 << 30);
  return idea;
}

// It warns of the ideas that have just cost speed, whether or not they are bad in the long run.
static void revise_guidance(Buffer *reply, const Mind *mind) {
  buffer_puts(reply, "<guidance>\n## Pitfalls\n");
  for (char *at = strstr(mind->prompt, "\nresult "); at; at = strstr(at, "\nresult ")) {
    double speedup = strtod(at + strlen("\nresult "), &at), before = strtod(at, &at);
    long idea =
        text_starts_with(at, " idea ") ? strtol(at + strlen(" idea "), NULL, 10) : IDEA_POLISH;
    if (speedup < before && idea != IDEA_POLISH) buffer_printf(reply, "avoid %ld\n", idea);
  }
  buffer_puts(reply, "</guidance>\n");
}

void landscape_model(LlmReply *out, Arena *arena, void *context, const FakeQuestion *question) {
  Mind mind = {
      .rng = &((Landscape *)context)->model_rng, .prompt = question->prompt, .habit = habits};
  while (!text_starts_with(mind.prompt, mind.habit->task)) mind.habit++;
  int idea = change_design(&mind);

  Buffer reply = {.arena = arena};
  if (idea >= 0) buffer_printf(&reply, "Plan: idea %d\n", idea);
  buffer_printf(&reply, "```cuda\n%s```\n",
                design_source(arena, &mind.design, design_tile(mind.prompt)));
  if (idea >= 0) buffer_printf(&reply, "Next: idea %d\n", think(&mind, 0.4, 0.25));
  if (strstr(mind.prompt, "\nrevise\n")) revise_guidance(&reply, &mind);
  out->text = buffer_text(&reply);
  out->usage = (TokenUsage){.input = 4000, .output = mind.habit->tokens};
  out->dollars = model_dollars(question->request.model, out->usage);
}
