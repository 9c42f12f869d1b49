// Functions: their heads, statements and labels.
#include "eval/ptx/parse_function.h"

#include <string.h>

#include "eval/ptx/parse_operand.h"
#include "eval/ptx/parse_variable.h"

// ".file" NUMBER STRING ("," NUMBER)*
void parse_file(PtxParser *parser) {
  SourceFile file = {.number = parse_integer(parser)};
  Str quoted = parser_take(parser).text;
  if (quoted.size >= 2) file.path = (Str){quoted.data + 1, quoted.size - 2};
  PUSH(parser->temporary, parser->files, file);
  while (parser_accept(parser, ",")) parse_integer(parser);
}

static void open_scope(PtxParser *parser) {
  parser_descend(parser);
  PUSH(parser->temporary, parser->parents, parser->scope);
  parser->scope = parser->parents.count - 1;
}

static void close_scope(PtxParser *parser) {
  parser->scope = parser->parents.items[parser->scope];
  parser->depth--;
}

// place = FILE LINE COLUMN
static Str parse_place(Location *out, PtxParser *parser) {
  uint32_t numbers[3];
  for (size_t i = 0; i < COUNT(numbers); i++) numbers[i] = parse_integer(parser) & INT32_MAX;
  *out = (Location){numbers[0], numbers[1], 0};
  return (Str){arena_copy(parser->temporary, numbers, sizeof numbers), sizeof numbers};
}

static uint32_t add_site(PtxParser *parser, Str function, Location location, Location call) {
  Name *known = names_find(&parser->names, LOCATION_SCOPE, function, false);
  uint32_t index =
      known && known->meaning.kind == PTX_FUNCTION ? known->meaning.index : parser->inlined.count;
  if (index == parser->inlined.count) {
    PUSH(parser->temporary, parser->inlined, (LineSpan){location.line, location.line});
    names_put(&parser->names,
              (Name){LOCATION_SCOPE, function, .meaning = {PTX_FUNCTION, .index = index}});
  }
  LineSpan *span = &parser->inlined.items[index];
  *span = (LineSpan){MIN(span->first, location.line), MAX(span->last, location.line)};
  PUSH(parser->temporary, parser->sites, (InlinedSite){call, index});
  return parser->sites.count;
}

// ".loc" place ("," "function_name" operand "," "inlined_at" place)?
static void parse_location(PtxParser *parser) {
  Location location;
  Str place = parse_place(&location, parser);
  if (parser_accept(parser, ",")) {
    parser_accept(parser, "function_name");
    Str function = parser->token.text;
    while (parser_until(parser, "inlined_at")) parser_take(parser);
    // The call may itself have been inlined, which an earlier `.loc` has said.
    Location call;
    Name *known = names_find(&parser->names, LOCATION_SCOPE, parse_place(&call, parser), false);
    if (known && known->meaning.kind != PTX_FUNCTION)
      call = (Location){known->meaning.index, known->meaning.count, known->meaning.bits};
    if (location.file != call.file || !location.line)
      location = call;
    else
      location.site = add_site(parser, function, location, call);
  }
  PtxOperand resolved = {.index = location.file, .count = location.line, .bits = location.site};
  names_put(&parser->names, (Name){LOCATION_SCOPE, place, .meaning = resolved});
  if (location.line) parser->location = location;
}

// label = NAME ":" (".branchtargets" list | (".callprototype" | ".calltargets") … ";")?
static void parse_label(PtxParser *parser, Str text) {
  PtxOperand meaning = {.kind = PTX_LABEL, .index = parser->function->instructions.count};
  if (parser_accept(parser, ".branchtargets")) {
    meaning = parse_list(parser, ";");
  } else if (parser_accept(parser, ".callprototype") || parser_accept(parser, ".calltargets")) {
    while (parser_until(parser, ";")) parser_take(parser);
    meaning.kind = PTX_SINK;
  }
  names_put(&parser->names, (Name){parser->scope, text, .meaning = meaning});
}

static void name_instruction(PtxInstruction *instruction, PtxParser *parser, Str word) {
  Buffer name = {.arena = parser->temporary};
  if (parser->token.kind == TOKEN_DIRECTIVE) {
    buffer_append(&name, word);
    while (parser->token.kind == TOKEN_DIRECTIVE) buffer_append(&name, parser_take(parser).text);
    word = buffer_str(&name);
  }
  instruction->name = str_copy(parser->arena, word);
  char *parts = str_copy(parser->arena, word);
  instruction->opcode = strsep(&parts, ".");
  while (parts) PUSH(parser->arena, instruction->modifiers, strsep(&parts, "."));
}

// instruction = ("@" operand)? NAME (operand ("," operand)*)? ";"
static void parse_instruction(PtxParser *parser, PtxOperand *guard, Str word) {
  PtxInstruction instruction = {.guard = guard,
                                .line = (int)parser->location.line,
                                .caller_line = (int)parser->location.site,
                                .from_asm = parser->lexer.in_asm};
  name_instruction(&instruction, parser, word);
  bool call = text_equal(instruction.opcode, "call");
  while (parser_until(parser, ";")) {
    if (instruction.operands.count) parser_expect(parser, ",");
    PtxOperand operand =
        call && parser_accept(parser, "(") ? parse_list(parser, ")") : parse_operand(parser);
    PUSH(parser->arena, instruction.operands, operand);
  }
  PUSH(parser->arena, parser->function->instructions, instruction);
  PUSH(parser->temporary, parser->instruction_files.items[parser->function_index],
       parser->location.file);
}

static void parse_guarded(PtxParser *parser) {
  PtxOperand *guard = NEW(parser->arena, PtxOperand, 1);
  *guard = parse_operand(parser);
  if (guard->kind != PTX_REGISTER) parser_fail(parser, "a guard must be a register");
  parse_instruction(parser, guard, parser_word(parser));
}

static void parse_statements(PtxParser *parser);

static void parse_statement(PtxParser *parser) {
  if (parser->token.kind == TOKEN_WORD) {
    Str word = parser_word(parser);
    if (parser_accept(parser, ":"))
      parse_label(parser, word);
    else
      parse_instruction(parser, NULL, word);
  } else if (parser_accept(parser, ".loc")) {
    parse_location(parser);
  } else if (parser_accept(parser, "@")) {
    parse_guarded(parser);
  } else if (parser_accept(parser, "{")) {
    open_scope(parser);
    parse_statements(parser);
    close_scope(parser);
  } else if (parser_accept(parser, ".pragma")) {
    while (parser_until(parser, ";")) parser_take(parser);
  } else if (parser_accept(parser, ".file")) {
    parse_file(parser);
  } else if (!parser_accept(parser, ";")) {
    parse_declaration(parser, parser_accept(parser, ".extern"), true);
    parser_expect(parser, ";");
  }
}

static void parse_statements(PtxParser *parser) {
  while (parser_until(parser, "}")) parse_statement(parser);
}

static void resolve_labels(PtxParser *parser, PtxOperand *operand) {
  for (uint32_t i = 0; i < operand->count; i++) resolve_labels(parser, &operand->items[i]);
  if (operand->kind != PTX_LABEL || !operand->name) return;
  parser->scope = operand->index;
  Name *label = parser_lookup(parser, str_of(operand->name));
  if (label && label->meaning.kind == PTX_LABEL)
    *operand = label->meaning;
  else
    parser_fail(parser, "`%s` uses the undeclared `%s`", parser->function->name, operand->name);
}

static void parse_body(PtxParser *parser) {
  PtxFunction *function = parser->function;
  function->defined = true;
  parser->location = (Location){0};
  parse_statements(parser);
  uint32_t scope = parser->scope;
  EACH (instruction, function->instructions)
    EACH (operand, instruction->operands) resolve_labels(parser, operand);
  parser->scope = scope;
}

// parameters = ("(" (declaration ("," declaration)*)? ")")?
static void parse_parameters(PtxParser *parser, bool results) {
  if (!parser_accept(parser, "(")) return;
  for (bool first = true; parser_until(parser, ")"); first = false) {
    if (!first) parser_expect(parser, ",");
    PtxOperand parameter = parser_use(parser, parse_declaration(parser, false, false));
    if (results)
      PUSH(parser->arena, parser->function->results, parameter);
    else
      PUSH(parser->arena, parser->function->params, parameter);
  }
}

// tuning = DIRECTIVE (NUMBER ("," NUMBER)*)? | ".pragma" … ";"
static void parse_tuning(PtxParser *parser) {
  PtxFunction *function = parser->function;
  Str directive = parser_take(parser).text;
  uint32_t sizes[3] = {1, 1, 1};
  for (size_t i = 0; i < COUNT(sizes) && parser->token.kind == TOKEN_NUMBER; i++) {
    sizes[i] = parse_integer(parser);
    parser_accept(parser, ",");
  }
  if (str_is(directive, ".pragma"))
    while (parser_until(parser, ";")) parser_take(parser);
  if (str_is(directive, ".maxntid")) function->max_threads = sizes[0] * sizes[1] * sizes[2];
  function->bounds_blocks |= str_is(directive, ".minnctapersm");
  function->bounds_registers |= str_is(directive, ".maxnreg");
  if (str_is(directive, ".reqntid")) memcpy(function->required_threads, sizes, sizeof sizes);
  if (str_is(directive, ".reqnctapercluster")) memcpy(function->cluster, sizes, sizeof sizes);
}

// The index that a prototype gave the function, or else a new one.
static int declare_function(PtxParser *parser, Str text) {
  Name *name = names_find(&parser->names, MODULE_SCOPE, text, false);
  if (name && name->meaning.kind == PTX_FUNCTION) return (int)name->meaning.index;
  PtxOperand meaning = {.kind = PTX_FUNCTION, .index = parser->module->functions.count};
  names_put(&parser->names, (Name){MODULE_SCOPE, text, .meaning = meaning});
  PUSH(parser->arena, parser->module->functions, (PtxFunction){0});
  PUSH(parser->temporary, parser->instruction_files, (PtxIndices){0});
  return (int)meaning.index;
}

// function = parameters NAME parameters tuning* (";" | "{" statement* "}")
void parse_function(PtxParser *parser, bool entry) {
  PtxFunction function = {.entry = entry};
  PtxModule *module = parser->module;
  size_t first_variable = module->variables.count;
  parser->function = &function;
  open_scope(parser);
  parse_parameters(parser, true);
  Str name = parser_word(parser);
  function.name = str_copy(parser->arena, name);
  int index = parser->function_index = declare_function(parser, name);
  for (size_t i = first_variable; i < module->variables.count; i++)
    module->variables.items[i].function = index;
  parse_parameters(parser, false);
  while (parser->token.kind == TOKEN_DIRECTIVE) parse_tuning(parser);
  if (parser_accept(parser, "{"))
    parse_body(parser);
  else
    parser_expect(parser, ";");
  if (!module->functions.items[index].defined)
    module->functions.items[index] = function;
  else if (function.defined)
    parser_fail(parser, "`%s` is defined twice", function.name);
  close_scope(parser);
  parser->function = NULL;
  parser->function_index = -1;
}
