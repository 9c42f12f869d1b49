// decoder.h: what the decoders of the instruction families share.
//
// A decoder takes the modifiers that it understands. One that is left over makes the instruction
// unsupported, so that nothing is ever run with the wrong meaning.
#pragma once

#include "eval/device/sim/code/passes.h"

typedef struct {
  uint32_t variable;
  uint64_t address;
} Placement;

// One inlined call of a function.
typedef struct Frame {
  const PtxFunction *function;
  const struct Frame *caller;
  Ref *registers;
  uint32_t first_label; // its instructions' labels, and then its end's, follow each other
  VEC(Placement) locals;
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

typedef struct {
  const char *opcode;
  void (*decode)(Decoder *d, uint32_t argument);
  uint32_t argument;
  Cost cost; // for 32 bits; a decoder may change it
} Rule;

// Each ends with an empty rule.
extern const Rule integer_rules[], float_rules[], move_rules[], memory_rules[], sync_rules[],
    matrix_rules[], warpgroup_rules[], copy_rules[], cluster_rules[], video_rules[], wide_rules[];

// Marks the instruction as unsupported. Decoding may go on; its result is never run.
void decode_refuse(Decoder *d);

bool decode_take(Decoder *d, const char *modifier);

// The index of the first of `names`, which ends with NULL, that it could take; or -1.
int decode_choice(Decoder *d, const char *const *names);
#define CHOICE(d, ...) decode_choice(d, (const char *const[]){__VA_ARGS__, NULL})

const PtxOperand *decode_operand(Decoder *d, size_t index);
size_t decode_operand_count(const Decoder *d);

// A list's items, a pair's two, or else the operand alone.
const PtxOperand *decode_items(uint32_t *count, const PtxOperand *operand);

Ref decode_read(Decoder *d, const PtxOperand *operand, Type type);
Ref decode_input(Decoder *d, size_t index, Type type);

// Gives an operand its value. Work out all of an instruction's values before writing any.
void decode_write(Decoder *d, const PtxOperand *operand, Ref value, Type type);
void decode_output(Decoder *d, Ref value, Type type);

// Writes `value|predicate`, or the value alone.
void decode_output_pair(Decoder *d, Ref value, Type type, Ref predicate);

uint64_t decode_variable_address(Decoder *d, uint32_t index);
Ref decode_special(Decoder *d, const char *name);

// SPACE_GENERIC if no modifier that is left names one.
Space decode_space(Decoder *d);

Atomic decode_atomic_code(Decoder *d);

// An op for a memory instruction, with its space and its ordering.
Op decode_access(Decoder *d, OpKind kind);

// The base of an address. Its constant part is added to `op->offset`.
Ref decode_address(Decoder *d, Op *op, size_t index);

// The same, as one value.
Ref decode_whole_address(Decoder *d, size_t index);

Ref emit_value(Decoder *d, Value value);
Ref emit_temporary(Decoder *d, uint32_t rows);
Ref emit_constant(Decoder *d, uint64_t bits);
Ref emit_special(Decoder *d, Special which);

Refs emit_refs(Decoder *d, const Ref *refs, size_t count);
#define REFS(d, ...) emit_refs(d, (Ref[]){__VA_ARGS__}, sizeof((Ref[]){__VA_ARGS__}) / sizeof(Ref))

// The pointer holds until the next op.
Op *emit(Decoder *d, Op op);
Op *emit_last(Decoder *d);

// Operands that are left out are zero, and those that are too narrow are extended with zeros.
Ref emit_lanes(Decoder *d, LaneCode code, const Ref operands[3]);
#define APPLY(d, code, ...) emit_lanes(d, code, (const Ref[3]){__VA_ARGS__})

// The same with one value and one constant.
Ref emit_with(Decoder *d, LaneCode code, Ref a, uint64_t b);

// The variant of a lane function for a type's width, and for its width and sign.
LaneCode lane_sized(LaneCode code, Type type);
LaneCode lane_typed(LaneCode code, Type type);

// Extends an integer of fewer than 32 bits to 32.
Ref emit_extend(Decoder *d, Ref value, Type type);

// A float of 16 or 32 bits, from bit `shift` of `value`, as an f32; an f64 stays as it is.
Ref emit_widen_float(Decoder *d, Ref value, Type type, uint32_t shift);

// The way back, to nearest.
Ref emit_narrow_float(Decoder *d, Ref value, Type type);

// Flushes a widened value if it is subnormal in `type`.
Ref emit_flush(Decoder *d, Ref value, Type type);

typedef struct {
  uint32_t m, n, k;
} MatrixShape;

// From a modifier such as "m16n8k16", whose sides must be multiples of 8, up to `most`.
MatrixShape decode_shape(Decoder *d, uint32_t most);

// `which` is 'a', 'b' or 'c'. False, with the instruction refused, if there is no such fragment.
bool decode_fragment(Fragment *out, Decoder *d, char which, MatrixShape shape, Type type);

// Each lane's line and place, for a load of `count` of a fragment's tiles as `ldmatrix` does it.
void emit_tile_corners(Ref corner[2], Decoder *d, const Fragment *fragment, uint32_t first,
                       uint32_t count, bool transposed);

// Fills `values` with new ones, and returns a copy.
Refs emit_temporaries(Decoder *d, Ref *values, uint32_t count, Type type);

// Whether a shared address lies in the thread's own block.
Ref emit_is_own(Decoder *d, Ref address);

// Ends the launch, in a thread whose `condition` holds. `why` reads on from "thread 3".
void emit_trap_if(Decoder *d, Ref condition, Verdict verdict, const char *why);
