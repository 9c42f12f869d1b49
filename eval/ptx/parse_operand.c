// Operands, and the constant expressions within them.
#include "eval/ptx/parse_operand.h"

#include <stdlib.h>
#include <string.h>

static PtxOperand integer(uint64_t value) {
  return (PtxOperand){.kind = PTX_INTEGER, .bits = value};
}

static PtxOperand parse_number(PtxParser *parser) {
  char text[80] = "", *end;
  memcpy(text, parser->token.text.data, MIN(parser->token.text.size, sizeof text - 1));
  int prefix = text[0] == '0' ? text[1] | ' ' : 0;
  PtxOperand number = integer(0);
  if (prefix == 'f' || prefix == 'd') {
    number.kind = prefix == 'f' ? PTX_FLOAT32 : PTX_FLOAT64;
    number.bits = strtoull(text + 2, &end, 16);
  } else if (prefix != 'x' && strpbrk(text, ".eE")) {
    double value = strtod(text, &end);
    number.kind = PTX_FLOAT64;
    memcpy(&number.bits, &value, sizeof value);
  } else {
    number.bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
    if (*end == 'U') end++;
  }
  if (*end) parser_fail(parser, "`%s` is no number", text);
  parser_take(parser);
  return number;
}

// `v.x` of a vector, or `%r1.b0` of a video instruction.
static PtxOperand select_part(PtxParser *parser, PtxOperand whole, Str selector) {
  static const char components[] = "xyzwrgba";
  const char *component = selector.size == 1 ? strchr(components, selector.data[0]) : NULL;
  if (whole.kind == PTX_LIST && component && (component - components) % 4 < whole.count)
    return whole.items[(component - components) % 4];
  whole.name = str_copy(parser->arena, selector);
  return whole;
}

// A label may come later, so it keeps its name and scope until the function ends.
static PtxOperand resolve(PtxParser *parser, Str word) {
  if (str_is(word, "_")) return (PtxOperand){.kind = PTX_SINK};
  if (str_is(word, "WARP_SZ")) return integer(32);
  Str stem = word, selector = word;
  str_split(&stem, &selector, '.');
  Name *name = parser_lookup(parser, stem);
  if (name && name->meaning.kind != PTX_LABEL) {
    PtxOperand meaning = parser_use(parser, name);
    return stem.size < word.size ? select_part(parser, meaning, selector) : meaning;
  }
  return (PtxOperand){.kind = word.data[0] == '%' && !name ? PTX_SPECIAL : PTX_LABEL,
                      .name = str_copy(parser->arena, word),
                      .index = parser->scope};
}

static PtxOperand negate(PtxOperand operand, char sign) {
  if (operand.kind == PTX_INTEGER)
    return integer(sign == '-' ? -operand.bits : sign == '~' ? ~operand.bits : !operand.bits);
  if (operand.kind == PTX_FLOAT32)
    operand.bits ^= (uint64_t)1 << 31;
  else if (operand.kind == PTX_FLOAT64)
    operand.bits ^= (uint64_t)1 << 63;
  else
    operand.negated = !operand.negated;
  return operand;
}

static PtxOperand parse_binary(PtxParser *parser, int least);

// unary = ("-" | "+" | "!" | "~") unary | "(" binary ")" | "generic" "(" NAME ")" | NUMBER | NAME
static PtxOperand parse_unary(PtxParser *parser) {
  if (parser->token.kind == TOKEN_NUMBER) return parse_number(parser);
  PtxOperand operand;
  parser_descend(parser);
  char sign = parser->token.text.data[0];
  if (parser_accept(parser, "+")) {
    operand = parse_unary(parser);
  } else if (parser_accept(parser, "-") || parser_accept(parser, "!") ||
             parser_accept(parser, "~")) {
    operand = negate(parse_unary(parser), sign);
  } else if (parser_accept(parser, "(")) {
    operand = parse_binary(parser, 1);
    parser_expect(parser, ")");
  } else {
    Str word = parser_word(parser);
    bool generic = str_is(word, "generic") && parser_at(parser, "(");
    operand = generic ? parse_unary(parser) : resolve(parser, word);
    operand.generic |= generic;
  }
  parser->depth--;
  return operand;
}

static int precedence(const PtxParser *parser) {
  static const char *const levels[][3] = {{"|"},        {"^"},      {"&"},
                                          {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
  for (size_t level = 0; parser->token.kind == TOKEN_SYMBOL && level < COUNT(levels); level++)
    for (size_t i = 0; i < 3 && levels[level][i]; i++)
      if (parser_at(parser, levels[level][i])) return (int)level + 1;
  return 0;
}

static uint64_t calculate(char symbol, uint64_t a, uint64_t b) {
  switch (symbol) {
  case '|': return a | b;
  case '^': return a ^ b;
  case '&': return a & b;
  case '<': return a << (b & 63);
  case '>': return (uint64_t)((int64_t)a >> (b & 63));
  case '+': return a + b;
  case '-': return a - b;
  case '*': return a * b;
  case '%': return b ? a % b : 0;
  default: return b == UINT64_MAX ? -a : b ? (uint64_t)((int64_t)a / (int64_t)b) : 0;
  }
}

static PtxOperand group(PtxParser *parser, PtxOperandKind kind, const PtxOperand *items,
                        size_t count) {
  PtxOperand *copy = count ? arena_copy(parser->arena, items, count * sizeof *items) : NULL;
  return (PtxOperand){.kind = kind, .count = count, .items = copy};
}

// binary = unary (OPERATOR binary)*, with C's precedence
static PtxOperand parse_binary(PtxParser *parser, int least) {
  PtxOperand left = parse_unary(parser);
  for (int level; (level = precedence(parser)) >= least;) {
    char symbol = parser_take(parser).text.data[0];
    PtxOperand right = parse_binary(parser, level + 1);
    if (symbol == '|' && (left.kind == PTX_REGISTER || left.kind == PTX_SINK))
      return group(parser, PTX_PAIR, (PtxOperand[]){left, right}, 2);
    if (right.kind != PTX_INTEGER || (left.kind != PTX_INTEGER && symbol != '+' && symbol != '-'))
      parser_fail(parser, "`%c` needs constant integers", symbol);
    left.bits = calculate(symbol, left.bits, right.bits);
  }
  return left;
}

uint64_t parse_integer(PtxParser *parser) {
  PtxOperand number = parse_unary(parser);
  if (number.kind != PTX_INTEGER) parser_fail(parser, "expected an integer");
  return number.bits;
}

// list = operand ("," operand)* closer | ")"
PtxOperand parse_list(PtxParser *parser, const char *closer) {
  VEC(PtxOperand) items = {0};
  parser_descend(parser);
  while (parser_until(parser, closer)) {
    if (items.count) parser_expect(parser, ",");
    PtxOperand item = parse_operand(parser);
    PUSH(parser->temporary, items, item);
  }
  parser->depth--;
  if (!items.count && *closer != ')') parser_fail(parser, "a list is empty");
  return group(parser, PTX_LIST, items.items, items.count);
}

// operand = "{" list ("|" unary)? | "[" list | NAME "[" binary "]" | binary
PtxOperand parse_operand(PtxParser *parser) {
  if (parser_accept(parser, "{")) {
    PtxOperand list = parse_list(parser, "}");
    if (!parser_accept(parser, "|")) return list;
    return group(parser, PTX_PAIR, (PtxOperand[]){list, parse_unary(parser)}, 2);
  }
  if (parser_accept(parser, "[")) {
    PtxOperand address = parse_list(parser, "]");
    address.kind = PTX_ADDRESS;
    return address;
  }
  PtxOperand operand = parse_binary(parser, 1);
  if (operand.kind == PTX_VARIABLE && parser_accept(parser, "[")) {
    const char *type = parser->module->variables.items[operand.index].type;
    operand.bits += parse_binary(parser, 1).bits * (strtoul(type + 1, NULL, 10) / 8);
    parser_expect(parser, "]");
  }
  return operand;
}
