// reply.h: getting a kernel out of what a model wrote.
//
// A reply holds a whole kernel, in a fence or bare, or edits to its parent:
//
//   <<<<<<< SEARCH
//   lines of the parent
//   =======
//   what replaces them
//   >>>>>>> REPLACE
#pragma once

#include "base/str.h"

typedef struct {
  const char *source;  // NULL if the reply gives no usable kernel
  const char *failure; // then why not, in words for the model
} ReplyKernel;

// Takes either form, whichever was asked for. `parent` is NULL if there is nothing to edit. Edits
// match whatever their whitespace; all must apply, each in one place, and must change something.
ReplyKernel reply_kernel(Arena *arena, const char *text, bool cut_off, const char *parent);

// The reply without its reasoning (`<think>…</think>`), trimmed, with LF line ends.
const char *reply_answer(Arena *arena, const char *text);

// What the answer says outside its fences and edits, trimmed.
const char *reply_prose(Arena *arena, const char *text);
