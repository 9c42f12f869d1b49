// ptx.h: PTX text as a module of functions and variables, with every name resolved.
//
// The parser knows PTX's grammar but no opcode, so it takes instructions that nothing here can
// run. The text may be hostile.
#pragma once

#include "base/error.h"
#include "base/str.h"

// Past any of these, a text is refused.
enum {
  PTX_MAX_BYTES = 64 << 20,
  PTX_MAX_REGISTERS = 1 << 20, // in use in one function
  PTX_MAX_NESTING = 64,
};
#define PTX_MAX_VARIABLE_BYTES ((uint64_t)1 << 40)

typedef enum { PTX_GLOBAL, PTX_CONST, PTX_SHARED, PTX_LOCAL, PTX_PARAM } PtxSpace;

typedef enum {
  PTX_REGISTER, // `index` into the function's registers
  PTX_SPECIAL,  // `name` is "%tid.x", "%clock64", "%globaltimer", …
  PTX_INTEGER,  // `bits`
  PTX_FLOAT32,  // `bits`
  PTX_FLOAT64,  // `bits`
  PTX_VARIABLE, // its address: `index` into the module's variables
  PTX_FUNCTION, // `index` into the module's functions
  PTX_LABEL,    // `index` of the instruction that follows it
  PTX_SINK,     // `_`, or the prototype of an indirect call
  PTX_ADDRESS,  // `[items…]`; the first is the base
  PTX_LIST,     // `{items…}`, `(items…)`, or the labels of a `.branchtargets`
  PTX_PAIR,     // `items[0]|items[1]`
} PtxOperandKind;

typedef struct PtxOperand PtxOperand;
struct PtxOperand {
  PtxOperandKind kind;
  bool negated; // by `!` or `-`
  bool generic; // `generic(variable)`, in an initialiser
  uint32_t index, count;
  uint64_t bits;    // a constant, or what is added to a register or a variable
  const char *name; // of a special register; or a register's selector, such as "b0", or NULL
  PtxOperand *items;
};

typedef struct {
  const char *name;   // "ld.global.nc.v4.f32"
  const char *opcode; // "ld"
  Texts modifiers;    // "global", "nc", "v4", "f32"
  PtxOperand *guard;  // the predicate after `@`, or NULL
  VEC(PtxOperand) operands;
  int line;        // the innermost in the user's file, through inlined calls; 0 if not known
  int caller_line; // as `line`, but past the functions of a line or two that only wrap something
  bool from_asm;   // it stands in an `asm` statement
} PtxInstruction;

// Part of a variable's initial value.
typedef struct {
  uint64_t offset;
  uint32_t size;
  uint32_t shift; // these bytes are `value >> shift`
  PtxOperand value;
} PtxAddressInit;

typedef struct {
  const char *name; // its symbol
  PtxSpace space;
  const char *type; // of its elements: "b8", "f32", …
  uint64_t size;
  uint32_t align;
  bool external;                 // for a shared one, this means that the launch gives its size
  int function;                  // the index of the one that declares it, or -1 for the module
  Str initial;                   // its first bytes; the rest are zero
  VEC(PtxAddressInit) addresses; // what is left to fill in once things have addresses
} PtxVariable;

typedef struct {
  uint32_t bits; // 1 for a predicate
} PtxRegister;

typedef VEC(uint32_t) PtxIndices;

typedef struct {
  const char *name;                // its symbol
  bool entry;                      // it is __global__
  bool defined;                    // otherwise it is external, as `malloc` and `vprintf` are
  VEC(PtxOperand) params, results; // variables in PTX_PARAM, or registers
  VEC(PtxRegister) registers;      // those that it uses
  VEC(PtxInstruction) instructions;
  uint32_t max_threads;                 // from `.maxntid`, or 0
  uint32_t required_threads[3];         // from `.reqntid`, or zeros
  bool bounds_blocks, bounds_registers; // it has `.minnctapersm`, and `.maxnreg`
  uint32_t cluster[3];                  // from `.reqnctapercluster`, or zeros
} PtxFunction;

typedef struct {
  int arch; // 90 for `.target sm_90a`
  VEC(PtxFunction) functions;
  VEC(PtxVariable) variables; // those of functions too
} PtxModule;

// An index, or -1.
int ptx_find_function(const PtxModule *module, const char *name);

// What a function can call or refer to, however indirectly. It is itself the first function.
typedef struct {
  PtxIndices functions, variables;
} PtxReach;

PtxReach ptx_reach(Arena *arena, const PtxModule *module, uint32_t function);

bool ptx_has(const PtxInstruction *instruction, const char *modifier);

// Whether it is an approximation that the source asked for, as `__expf` does. Those from which the
// maths library builds `expf` are not.
bool ptx_is_fast_math(const PtxInstruction *instruction);

// Whether it works on several narrow values in one register: half2, bfloat162, dp4a.
bool ptx_is_packed(const PtxInstruction *instruction);

// A variable's name in the source: `tile` for `_ZZ4gemmPfE4tile`.
const char *ptx_source_name(Arena *arena, const char *symbol);
