#include "eval/ptx/parser.h"

#include "base/source.h"

void parser_fail(PtxParser *parser, const char *format, ...) {
  if (parser->failed) return;
  int line = source_line((Source){"PTX", parser->text}, parser->token.text.data);
  error_set(parser->err, ERROR_INPUT, "line %d of the PTX: %s", line,
            TEXT_OF_ARGUMENTS(parser->temporary, format));
  parser->failed = true;
  parser->lexer.at = "";
  parser->token = lex_next(&parser->lexer);
}

PtxToken parser_take(PtxParser *parser) {
  PtxToken token = parser->token;
  parser->token = lex_next(&parser->lexer);
  return token;
}

bool parser_at(const PtxParser *parser, const char *text) {
  return parser->token.text.data[0] == text[0] && str_is(parser->token.text, text);
}

bool parser_accept(PtxParser *parser, const char *text) {
  if (!parser_at(parser, text)) return false;
  parser_take(parser);
  return true;
}

void parser_fail_to_find(PtxParser *parser, const char *wanted) {
  Str found = parser->token.kind == TOKEN_END ? str_of("the end") : parser->token.text;
  found.size = MIN(found.size, 80);
  parser_fail(parser, "expected %s, but found `%.*s`", wanted, STR_ARG(found));
}

void parser_expect(PtxParser *parser, const char *text) {
  if (!parser_accept(parser, text))
    parser_fail_to_find(parser, text_format(parser->temporary, "`%s`", text));
}

Str parser_word(PtxParser *parser) {
  if (parser->token.kind != TOKEN_WORD) parser_fail_to_find(parser, "a name");
  return parser_take(parser).text;
}

bool parser_until(PtxParser *parser, const char *closer) {
  if (parser->token.kind != TOKEN_END && !parser_at(parser, closer)) return true;
  parser_expect(parser, closer);
  return false;
}

void parser_descend(PtxParser *parser) {
  if (++parser->depth > PTX_MAX_NESTING)
    parser_fail(parser, "more than %d levels of nesting", PTX_MAX_NESTING);
}

// `%r12` where `%r<13>` was declared.
static Name *find_in_range(PtxParser *parser, uint32_t scope, Str text) {
  uint64_t number = 0, place = 1;
  for (Str stem = text; stem.size > 1 && place < UINT32_MAX; place *= 10) {
    char digit = stem.data[--stem.size];
    if (digit < '0' || digit > '9') break;
    number += place * (uint64_t)(digit - '0');
    Name *range = names_find(&parser->names, scope, stem, true);
    if (!range || number >= range->range) continue;
    Name member = *range;
    member.text = text;
    member.range = 0;
    return names_put(&parser->names, member);
  }
  return NULL;
}

Name *parser_lookup(PtxParser *parser, Str text) {
  for (uint32_t scope = parser->scope;; scope = parser->parents.items[scope]) {
    Name *name = names_find(&parser->names, scope, text, false);
    if (!name) name = find_in_range(parser, scope, text);
    if (name || scope == MODULE_SCOPE) return name;
  }
}

static PtxOperand add_register(PtxParser *parser, uint32_t bits) {
  PtxFunction *function = parser->function;
  if (function->registers.count >= PTX_MAX_REGISTERS)
    parser_fail(parser, "more than %d registers", PTX_MAX_REGISTERS);
  PUSH(parser->arena, function->registers, (PtxRegister){bits});
  return (PtxOperand){.kind = PTX_REGISTER, .index = function->registers.count - 1};
}

PtxOperand parser_use(PtxParser *parser, Name *name) {
  if (name->unused && name->lanes == 1) {
    name->meaning = add_register(parser, name->bits);
  } else if (name->unused) {
    PtxOperand *items = NEW(parser->arena, PtxOperand, name->lanes);
    for (uint32_t i = 0; i < name->lanes; i++) items[i] = add_register(parser, name->bits);
    name->meaning = (PtxOperand){.kind = PTX_LIST, .count = name->lanes, .items = items};
  }
  name->unused = false;
  return name->meaning;
}
