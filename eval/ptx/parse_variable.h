// parse_variable.h: parses declarations and initial values.
#pragma once

#include "eval/ptx/parser.h"

bool parser_at_declaration(const PtxParser *parser);

// With `several`, it takes all the names that commas part. Returns the last.
Name *parse_declaration(PtxParser *parser, bool external, bool several);
