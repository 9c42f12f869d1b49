// decoder.h: what the decoders of the instruction families share.
//
// A decoder takes the modifiers that it understands. One that is left over makes the instruction
// unsupported, so that nothing is ever run with the wrong meaning.
#pragma once

#include "eval/device/sim/code/code.h"

typedef struct {
  uint32_t variable;
  uint64_t address;
} LocalVariable;

// One inlined call of a function.
typedef struct Frame {
  const PtxFunction *function;
  const struct Frame *caller;
  Ref *registers;
  uint32_t first_label; // its instructions' labels, and then its end's, follow each other
  VEC(LocalVariable) locals;
  int line, depth; // of the call
} Frame;

enum { MAX_TYPES = 5, CONSTANT_SLOTS = 4096 };

typedef struct {
  Arena *arena, *scratch;
  const PtxModule *module;
  const char *source_name;
  Code *code;
  uint64_t *addresses; // of the variables that no frame owns
  Indices labels;      // each one's op; until the end, a branch's target is a label
  Indices callable;    // the functions whose addresses are taken
  Ref constants[CONSTANT_SLOTS];
  Ref carry;
  Frame *frame;
  int max_depth; // of calls
  bool too_deep; // recursion to that depth makes too many ops

  // Of the instruction being decoded:
  const PtxInstruction *instruction;
  int line;
  uint64_t taken;        // a bit for each modifier
  Type types[MAX_TYPES]; // in the order of the modifiers
  bool packed;           // one of them is a pair, such as f16x2
  Ref first_temporary;
  Cost cost;
} Decoder;

// Marks the instruction as unsupported. Decoding may go on; its result is never run.
void decode_refuse(Decoder *d);
void decode_refuse_for(Decoder *d, const char *what);

bool decode_take(Decoder *d, const char *modifier);

// The index of the first of `names`, which ends with NULL, that it could take; or -1.
int decode_choice(Decoder *d, const char *const *names);
#define CHOICE(d, ...) decode_choice(d, (const char *const[]){__VA_ARGS__, NULL})

const PtxOperand *decode_operand(Decoder *d, size_t index);
size_t decode_operand_count(const Decoder *d);

// A list's items, a pair's two, or else the operand alone.
const PtxOperand *decode_items(uint32_t *count, const PtxOperand *operand);
