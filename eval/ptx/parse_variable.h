// parse_variable.h: parses declarations and initial values.
#pragma once

#include "eval/ptx/parser.h"

bool parser_at_declaration(const Parser *parser);

// With `several`, it takes all the names that commas part. Returns the last.
Name *parse_declaration(Parser *parser, bool external, bool several);
