// notes.h: what a reply says beside its kernel. prompts/reply.md and review.md ask for these:
//
//   Plan: what this kernel tries
//   Next: an idea for later
//   Drop: 4, 7
//   Reject: why a reviewer objects, unless a later line starts with Accept
//   <guidance>…</guidance>
#pragma once

#include "search/select/plans.h"

enum { MAX_NEXT_IDEAS = 2 };

// A text that the reply lacks is NULL.
typedef struct {
  PlanNotes plans;
  const char *objection;
  const char *guidance;
} Notes;

// Labels may be in any case, and dressed in Markdown. Code and reasoning are passed over.
Notes notes_read(Arena *arena, const char *reply);
