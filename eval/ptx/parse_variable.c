// Declarations of registers and variables, with their initial values.
#include "eval/ptx/parse_variable.h"

#include <string.h>

#include "eval/ptx/parse_operand.h"

enum { MAX_DIMENSIONS = 8 };

static const struct {
  const char *directive;
  PtxSpace space;
} spaces[] = {{".global", PTX_GLOBAL}, {".const", PTX_CONST}, {".shared", PTX_SHARED},
              {".local", PTX_LOCAL},   {".param", PTX_PARAM}, {".tex", PTX_GLOBAL}};

static const struct {
  const char *name;
  uint32_t bits;
} types[] = {{"pred", 1},    {"b8", 8},       {"u8", 8},         {"s8", 8},     {"b16", 16},
             {"u16", 16},    {"s16", 16},     {"f16", 16},       {"bf16", 16},  {"b32", 32},
             {"u32", 32},    {"s32", 32},     {"f32", 32},       {"f16x2", 32}, {"bf16x2", 32},
             {"b64", 64},    {"u64", 64},     {"s64", 64},       {"f64", 64},   {"b128", 128},
             {"texref", 64}, {"surfref", 64}, {"samplerref", 64}};

// What the names of one declaration share.
typedef struct {
  bool is_register;
  PtxVariable variable;
  uint32_t bits, lanes;
} Declared;

bool parser_at_declaration(const PtxParser *parser) {
  for (size_t i = 0; i < COUNT(spaces); i++)
    if (parser_at(parser, spaces[i].directive)) return true;
  return parser_at(parser, ".reg");
}

// attribute = ".align" NUMBER | ".v2" | ".v4" | ".v8" | type | ".attribute" "(" … ")" | ".ptr" …
static void parse_attribute(Declared *declared, bool *of_pointee, PtxParser *parser) {
  Str word = parser_take(parser).text;
  word = (Str){word.data + 1, word.size - 1};
  if (str_is(word, "ptr")) *of_pointee = true;
  if (str_is(word, "v2") || str_is(word, "v4") || str_is(word, "v8"))
    declared->lanes = word.data[1] - '0';
  if (str_is(word, "attribute"))
    while (parser->token.kind != TOKEN_END && !str_is(parser_take(parser).text, ")")) continue;
  if (str_is(word, "align")) {
    uint64_t align = parse_integer(parser);
    if (!align || align & (align - 1) || align > GIB) parser_fail(parser, "a bad alignment");
    if (!*of_pointee) declared->variable.align = align;
  }
  for (size_t i = 0; i < COUNT(types); i++)
    if (str_is(word, types[i].name)) {
      declared->variable.type = types[i].name;
      declared->bits = types[i].bits;
    }
}

typedef struct {
  PtxVariable *variable;
  Buffer bytes;
  uint32_t element_size;
  uint64_t strides[MAX_DIMENSIONS + 2]; // the bytes that a list at each depth fills; 0 if open
} Initialiser;

// The limit is for all variables together, since a few words can ask for any number of zeros.
static void pad_to(PtxParser *parser, Initialiser *init, uint64_t size) {
  static const char zeros[4 * KIB];
  parser->padding += size - MIN(size, init->bytes.size);
  if (parser->padding > PTX_MAX_BYTES) parser_fail(parser, "an initial value is too large");
  while (!parser->failed && init->bytes.size < size)
    buffer_append(&init->bytes, (Str){zeros, MIN(sizeof zeros, size - init->bytes.size)});
}

static uint64_t element_bits(PtxOperand value, const char *type) {
  if (value.kind != PTX_FLOAT64 || !text_equal(type, "f32")) return value.bits;
  double wide;
  memcpy(&wide, &value.bits, sizeof wide);
  float narrow = (float)wide;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  return bits;
}

// element = operand | MASK "(" operand ")"
static void parse_element(PtxParser *parser, Initialiser *init) {
  PtxOperand value = parse_operand(parser);
  uint32_t shift = 0;
  if (value.kind == PTX_INTEGER && value.bits && parser_accept(parser, "(")) {
    shift = __builtin_ctzll(value.bits);
    value = parse_operand(parser);
    parser_expect(parser, ")");
  }
  uint64_t bits[2] = {0};
  if (value.kind == PTX_VARIABLE || value.kind == PTX_FUNCTION)
    PUSH(parser->arena, init->variable->addresses,
         (PtxAddressInit){init->bytes.size, MIN(init->element_size, 8), shift, value});
  else if (value.kind == PTX_INTEGER || value.kind == PTX_FLOAT32 || value.kind == PTX_FLOAT64)
    bits[0] = element_bits(value, init->variable->type) >> shift;
  else
    parser_fail(parser, "an initial value of `%s` is not constant", init->variable->name);
  buffer_append(&init->bytes, (Str){(const char *)bits, init->element_size});
}

// initialiser = element | "{" initialiser ("," initialiser)* "}"
static void parse_initialiser(PtxParser *parser, Initialiser *init, size_t depth) {
  if (depth > MAX_DIMENSIONS || !parser_accept(parser, "{")) {
    parse_element(parser, init);
    return;
  }
  uint64_t start = init->bytes.size;
  for (bool first = true; parser_until(parser, "}"); first = false) {
    if (!first) parser_expect(parser, ",");
    parse_initialiser(parser, init, depth + 1);
  }
  if (depth > 0) pad_to(parser, init, start + init->strides[depth]);
}

// ("[" NUMBER? "]")*
static void parse_dimensions(PtxParser *parser, Initialiser *init, uint32_t lanes) {
  size_t count = 0;
  for (; count < MAX_DIMENSIONS && parser_accept(parser, "["); count++) {
    init->strides[count] = parser_at(parser, "]") ? 0 : parse_integer(parser);
    parser_expect(parser, "]");
  }
  init->strides[count] = (uint64_t)init->element_size * lanes;
  for (uint64_t *stride = init->strides + count; stride > init->strides; stride--)
    if (__builtin_mul_overflow(stride[-1], stride[0], &stride[-1]) ||
        stride[-1] > PTX_MAX_VARIABLE_BYTES)
      parser_fail(parser, "`%s` is too large", init->variable->name);
}

static Name *declare_variable(PtxParser *parser, const Declared *declared, Str text) {
  Name *name = names_find(&parser->names, parser->scope, text, false);
  if (!name || name->meaning.kind != PTX_VARIABLE) {
    PtxOperand meaning = {.kind = PTX_VARIABLE, .index = parser->module->variables.count};
    name = names_put(&parser->names, (Name){parser->scope, text, .meaning = meaning});
    PUSH(parser->arena, parser->module->variables, declared->variable);
  }
  PtxVariable *variable = &parser->module->variables.items[name->meaning.index];
  *variable = declared->variable;
  variable->name = str_copy(parser->arena, text);
  Initialiser init = {variable, {.arena = parser->arena}, .element_size = (declared->bits + 7) / 8};
  if (!variable->align) variable->align = init.element_size * declared->lanes;
  parse_dimensions(parser, &init, declared->lanes);
  if (parser_accept(parser, "=")) parse_initialiser(parser, &init, 0);
  variable->initial = buffer_str(&init.bytes);
  variable->size = init.strides[0] ? init.strides[0] : variable->initial.size;
  if (variable->initial.size > variable->size)
    parser_fail(parser, "`%s` has too many initial values", variable->name);
  return name;
}

// NAME ("<" NUMBER ">")?
static Name *declare_register(PtxParser *parser, const Declared *declared, Str text) {
  Name name = {parser->scope, text, .unused = true, .bits = declared->bits,
               .lanes = declared->lanes};
  if (parser_accept(parser, "<")) {
    name.range = parse_integer(parser);
    parser_expect(parser, ">");
  }
  return names_put(&parser->names, name);
}

// declaration = space attribute* declarator ("," declarator)*
Name *parse_declaration(PtxParser *parser, bool external, bool several) {
  Declared declared = {.is_register = parser_at(parser, ".reg"),
                       .variable = {.type = "b8", .external = external},
                       .lanes = 1};
  declared.variable.function = parser->function_index;
  if (!parser_at_declaration(parser)) parser_fail(parser, "expected a declaration");
  for (size_t i = 0; i < COUNT(spaces); i++)
    if (parser_at(parser, spaces[i].directive)) declared.variable.space = spaces[i].space;
  parser_take(parser);
  for (bool of_pointee = false; parser->token.kind == TOKEN_DIRECTIVE;)
    parse_attribute(&declared, &of_pointee, parser);
  if (!declared.bits) parser_fail(parser, "a declaration has no type");
  for (;;) {
    Str text = parser_word(parser);
    Name *name = declared.is_register ? declare_register(parser, &declared, text)
                                      : declare_variable(parser, &declared, text);
    if (!several || !parser_accept(parser, ",")) return name;
  }
}
