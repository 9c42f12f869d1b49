// passes.h: what turns the decoder's ops into code that is ready to run.
#pragma once

#include "eval/device/sim/code/code.h"

typedef VEC(uint32_t) Indices;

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

// Replaces copies of constants, special registers and parameters with the originals.
void propagate_constants(Code *code);

// Gives each value its rows, sharing them between values that are never live together.
void allocate_rows(Code *code, Arena *arena);

// Sets what the code and its ops say about memory: grains, `steers`, `polls`, `merged`, ….
void analyse_memory(Code *code);

// Finds all that some ops depend on.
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

bool op_reads_memory(const Op *op);
bool op_writes_memory(const Op *op);
bool op_may_touch(const Op *op, Space space);
