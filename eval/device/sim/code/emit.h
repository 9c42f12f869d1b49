// emit.h: makes values and ops.
#pragma once

#include "eval/device/sim/code/decoder.h"

Ref emit_value(Decoder *d, CodeValue value);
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

// A lane function of one value and one constant.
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

// Ends the launch, in a thread whose `condition` holds. `why` reads on from "thread 3".
void emit_trap_if(Decoder *d, Ref condition, Verdict verdict, const char *why);
