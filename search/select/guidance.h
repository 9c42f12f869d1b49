// guidance.h: the part of the prompt that models rewrite, in versions that their kernels score.
//
// A version is Markdown with a `## ` heading for each section. A zeroed Guidebook is empty.
#pragma once

#include "base/str.h"

enum { MAX_LIVE_GUIDANCE = 8, GUIDANCE_SECTION_BYTES = 1500 };

typedef struct {
  int id;          // from 0
  int parent;      // the version that it revises, or −1
  int written;     // the id of the candidate whose reply brought it, or 0
  bool is_base;    // it came from the templates
  const char *key; // of its text in the store
  int uses;        // judged replies to prompts that held it
  double reward;   // their sum, each less the mean of the replies just before it
  double best;     // the best fitness among them, or 0
} Guidance;

typedef struct {
  VEC(Guidance *) all; // version `id` is item `id`
  Guidance *live[MAX_LIVE_GUIDANCE];
  size_t live_count;
  const Guidance *base; // that of the templates
} Guidebook;

// The version with the lowest score makes room for it.
void guidebook_add(Guidebook *book, Arena *arena, const char *key, int parent, int written);

// How much better its kernels did than others of their time: about −1 to 1. Until it has many, its
// parent's count too.
double guidebook_score(const Guidebook *book, const Guidance *version);

// The live version with the highest score; NULL if there is none.
const Guidance *guidebook_best(const Guidebook *book);

// `text`, with each section that `revision` has too replaced. NULL if that changes nothing.
const char *guidance_revise(Arena *arena, const char *text, const char *revision);
