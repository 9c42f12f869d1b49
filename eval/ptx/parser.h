// parser.h: what the parts of the parser share.
//
// After the first error the parser sees only the end of the text, so every loop ends by itself and
// no caller has to check.
#pragma once

#include "eval/ptx/lex.h"
#include "eval/ptx/names.h"

// The second holds the places and the inlined functions that `.loc` has named.
enum { MODULE_SCOPE, LOCATION_SCOPE };

typedef struct {
  uint32_t file, line;
  uint32_t site; // its index among the parser's, plus one; or 0
} Location;

// A line of an inlined function.
typedef struct {
  Location call;
  uint32_t function;
} InlinedSite;

// The lines that an inlined function has code on.
typedef struct {
  uint32_t first, last;
} LineSpan;

typedef struct {
  uint32_t number;
  Str path;
} SourceFile;

typedef struct {
  Arena *arena, *temporary;
  const char *text;
  Lexer lexer;
  PtxToken token;
  Error *err;
  bool failed;
  int depth;
  uint64_t padding; // the zeros that initial values have left out, in bytes

  PtxModule *module;
  PtxFunction *function; // the one being parsed, or NULL
  int function_index;
  Names names;
  PtxIndices parents; // of each scope
  uint32_t scope;

  Location location;
  VEC(InlinedSite) sites;
  VEC(LineSpan) inlined;
  VEC(SourceFile) files;
  VEC(PtxIndices) instruction_files; // for each function, the file of each instruction
} PtxParser;

PRINTF(2) void parser_fail(PtxParser *parser, const char *format, ...);
void parser_fail_to_find(PtxParser *parser, const char *wanted);
PtxToken parser_take(PtxParser *parser);
bool parser_at(const PtxParser *parser, const char *text);
bool parser_accept(PtxParser *parser, const char *text);
void parser_expect(PtxParser *parser, const char *text);
Str parser_word(PtxParser *parser);

// True while there is more before `closer`, which it takes.
bool parser_until(PtxParser *parser, const char *closer);

// Counts a level of nesting; the caller lowers `depth` again.
void parser_descend(PtxParser *parser);

// In the current scope or one around it; NULL if there is none.
Name *parser_lookup(PtxParser *parser, Str text);

// What a name stands for as an operand.
PtxOperand parser_use(PtxParser *parser, Name *name);
