// parse_operand.h: parses operands and constant expressions.
#pragma once

#include "eval/ptx/parser.h"

uint64_t parse_integer(PtxParser *parser);
PtxOperand parse_operand(PtxParser *parser);
PtxOperand parse_list(PtxParser *parser, const char *closer);
