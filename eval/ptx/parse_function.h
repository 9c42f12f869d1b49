// parse_function.h: parses functions and their instructions.
#pragma once

#include "eval/ptx/parser.h"

// From after `.entry` or `.func`.
void parse_function(PtxParser *parser, bool entry);
void parse_file(PtxParser *parser);
