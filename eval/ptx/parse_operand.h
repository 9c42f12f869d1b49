// parse_operand.h: parses operands and constant expressions.
#pragma once

#include "eval/ptx/parser.h"

uint64_t parse_integer(Parser *parser);
PtxOperand parse_operand(Parser *parser);
PtxOperand parse_list(Parser *parser, const char *closer);
