// memory.h: the decoding of loads, stores and atomics, and of the addresses of other instructions.
#pragma once

#include "eval/device/sim/code/decoder.h"

// SPACE_GENERIC if no modifier that is left names one.
Space decode_space(Decoder *d);

Atomic decode_atomic_code(Decoder *d);

// An op for a memory instruction, with its space and its ordering.
Op decode_access(Decoder *d, OpKind kind);

// The base of an address. Its constant part is added to `op->offset`.
Ref decode_address(Decoder *d, Op *op, size_t index);

// An address with its constant part, as one value.
Ref decode_whole_address(Decoder *d, size_t index);

// Whether a shared address lies in the thread's own block.
Ref emit_is_own(Decoder *d, Ref address);
