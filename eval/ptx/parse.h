// parse.h: parses a module of PTX, whatever its opcodes.
#pragma once

#include "eval/ptx/ptx.h"

// `source_name` is the user's file, as `.file` names it (folders aside). With NULL, or if no file
// has that name, it is the file in which the first entry starts. A failure is an ERROR_INPUT.
bool ptx_parse(PtxModule *out, Arena *arena, const char *text, const char *source_name, Error *err);
