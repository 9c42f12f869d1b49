// flow.h: the graph of basic blocks, and their order.
#pragma once

#include "eval/device/sim/code/code.h"

typedef struct {
  uint32_t first, end; // its ops
  Indices next, previous;
} BasicBlock;

typedef struct {
  BasicBlock *blocks; // after the last comes one more, without ops, to which every exit leads
  uint32_t count;
  uint32_t *block_of; // each op's
} Flow;

Flow flow_build(Arena *arena, const Ops *ops);

// For each block, the nearest one through which all its ways to the exit pass.
uint32_t *flow_postdominators(Arena *arena, const Flow *flow);

// Drops what is unreachable or does nothing, turns loops without an exit into traps, and puts the
// rest in order: a block comes after all that lead to it, and a loop's exits after its body.
void flow_arrange(Code *code, Arena *arena);

// Whether a thread at op `from` can later come to op `to`.
bool code_reaches(const Code *code, uint32_t from, uint32_t to);
