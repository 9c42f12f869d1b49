#include "eval/ptx/parse.h"

#include <string.h>

#include "eval/ptx/parse_function.h"
#include "eval/ptx/parse_variable.h"

// ".section" NAME "{" … "}"
static void skip_section(PtxParser *parser) {
  while (parser_until(parser, "}")) parser_take(parser);
}

// ".target" WORD ("," WORD)*
static void parse_target(PtxParser *parser) {
  do {
    Str word = parser_word(parser);
    if (word.size < 4 || memcmp(word.data, "sm_", 3) != 0) continue;
    parser->module->arch = 0;
    for (size_t i = 3; i < MIN(word.size, 7) && word.data[i] >= '0' && word.data[i] <= '9'; i++)
      parser->module->arch = parser->module->arch * 10 + word.data[i] - '0';
  } while (parser_accept(parser, ","));
}

// ".alias" NAME "," NAME ";"
static void parse_alias(PtxParser *parser) {
  Str alias = parser_word(parser);
  parser_expect(parser, ",");
  Name *original = parser_lookup(parser, parser_word(parser));
  if (original) names_put(&parser->names, (Name){.text = alias, .meaning = original->meaning});
  parser_expect(parser, ";");
}

static void skip_value(PtxParser *parser) {
  parser_take(parser);
}

static void skip_statement(PtxParser *parser) {
  while (parser_until(parser, ";")) parser_take(parser);
}

// linkage* (function | declaration ";")
static void parse_definition(PtxParser *parser) {
  bool external = parser_accept(parser, ".extern");
  while (parser_accept(parser, ".visible") || parser_accept(parser, ".weak") ||
         parser_accept(parser, ".common"))
    continue;
  if (parser_at(parser, ".entry") || parser_at(parser, ".func")) {
    parse_function(parser, str_is(parser_take(parser).text, ".entry"));
  } else if (parser_at_declaration(parser) && !parser_at(parser, ".reg")) {
    parse_declaration(parser, external, true);
    parser_expect(parser, ";");
  } else {
    parser_fail_to_find(parser, "a function or a variable");
  }
}

static void parse_top_level(PtxParser *parser) {
  static const struct {
    const char *directive;
    void (*parse)(PtxParser *parser);
  } rules[] = {{".version", skip_value},   {".address_size", skip_value}, {".target", parse_target},
               {".file", parse_file},      {".section", skip_section},    {".alias", parse_alias},
               {".pragma", skip_statement}};
  for (size_t i = 0; i < COUNT(rules); i++)
    if (parser_accept(parser, rules[i].directive)) {
      rules[i].parse(parser);
      return;
    }
  parse_definition(parser);
}

static Str base_name(Str path) {
  const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
  return slash ? str_between(slash + 1, path.data + path.size) : path;
}

static uint32_t users_file(const PtxParser *parser, const char *source_name) {
  for (size_t i = 0; source_name && i < parser->files.count; i++)
    if (str_equal(base_name(parser->files.items[i].path), base_name(str_of(source_name))))
      return parser->files.items[i].number;
  for (size_t i = 0; i < parser->module->functions.count; i++) {
    PtxIndices files = parser->instruction_files.items[i];
    for (size_t j = 0; parser->module->functions.items[i].entry && j < files.count; j++)
      if (files.items[j]) return files.items[j];
  }
  return 0;
}

// Until now `caller_line` has held the instruction's site.
static int caller_line(const PtxParser *parser, const PtxInstruction *instruction) {
  enum { WRAPPER_LINES = 2, MOST_WRAPPERS = 16 };
  Location at = {.line = instruction->line, .site = instruction->caller_line};
  for (int i = 0; at.site && i < MOST_WRAPPERS; i++) {
    const InlinedSite *site = &parser->sites.items[at.site - 1];
    LineSpan span = parser->inlined.items[site->function];
    if (span.last - span.first >= WRAPPER_LINES || !site->call.line) break;
    at = site->call;
  }
  return (int)at.line;
}

// Files are named only at the end of the text.
static void forget_foreign_lines(PtxParser *parser, uint32_t file) {
  for (size_t i = 0; i < parser->module->functions.count; i++) {
    PtxFunction *function = &parser->module->functions.items[i];
    for (size_t j = 0; j < function->instructions.count; j++) {
      PtxInstruction *instruction = &function->instructions.items[j];
      bool is_own = parser->instruction_files.items[i].items[j] == file;
      instruction->caller_line = is_own ? caller_line(parser, instruction) : 0;
      if (!is_own) instruction->line = 0;
    }
  }
}

bool ptx_parse(PtxModule *out, Arena *arena, const char *text, const char *source_name,
               Error *err) {
  *out = (PtxModule){0};
  if (strnlen(text, PTX_MAX_BYTES + 1) > PTX_MAX_BYTES)
    return FAIL(err, ERROR_INPUT, "the PTX is longer than %d MiB", PTX_MAX_BYTES >> 20);
  SCOPED Arena temporary = {0};
  PtxParser parser = {.arena = arena,
                      .temporary = &temporary,
                      .text = text,
                      .lexer = {.at = text},
                      .err = err,
                      .module = out,
                      .function_index = -1,
                      .names = {.arena = &temporary}};
  for (int scope = 0; scope <= LOCATION_SCOPE; scope++)
    PUSH(&temporary, parser.parents, MODULE_SCOPE);
  parser_take(&parser);
  while (parser.token.kind != TOKEN_END) parse_top_level(&parser);
  if (!parser.failed) forget_foreign_lines(&parser, users_file(&parser, source_name));
  return !parser.failed;
}
