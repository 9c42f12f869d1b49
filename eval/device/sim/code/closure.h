// closure.h: finds all that some ops depend on.
#pragma once

#include "eval/device/sim/code/code.h"

typedef struct {
  Arena *arena;
  const Code *code;
  Indices *definitions; // for each value, the ops that write it
  bool *has_op, *has_value;
  Indices pending;
  bool through_memory; // a load from shared or local memory depends on every store there
  bool has_space[SPACE_GENERIC];
} Closure;

Closure closure_begin(Arena *arena, const Code *code, bool through_memory);
void closure_add_op(Closure *closure, uint32_t op);
void closure_add_value(Closure *closure, Ref value);

// Adds what the pending ops read, and so on, until none is pending.
void closure_complete(Closure *closure);
