// operands.h: reads and writes an instruction's operands.
#pragma once

#include "eval/device/sim/code/decoder.h"

Ref decode_read(Decoder *d, const PtxOperand *operand, Type type);
Ref decode_input(Decoder *d, size_t index, Type type);

// Gives an operand its value. Work out all of an instruction's values before writing any.
void decode_write(Decoder *d, const PtxOperand *operand, Ref value, Type type);
void decode_output(Decoder *d, Ref value, Type type);

// Writes `value|predicate`, or the value alone.
void decode_output_pair(Decoder *d, Ref value, Type type, Ref predicate);

uint64_t decode_variable_address(Decoder *d, uint32_t index);
