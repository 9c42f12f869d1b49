// A recursive-descent parser, whose terms have no text once it fails.
#include "eval/problem/import/definition/translate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "eval/problem/scan.h"

enum { LONGEST = 2000, HIGHEST_POWER = 8, DEEPEST = 24 };

typedef struct {
  const char *text;
  bool natural; // surely a whole number that is not negative, on which the two languages agree
  bool compound;
} PythonTerm;

typedef struct {
  const BenchDefinition *definition;
  const char *at;
  int depth;
} PythonParser;

// `A` and `B` in the form stand for the operands.
static PythonTerm combine(PythonParser *p, const char *form, PythonTerm a, PythonTerm b,
                          bool natural) {
  if (!a.text || !b.text) return (PythonTerm){0};
  Buffer out = {.arena = p->definition->arena};
  for (const char *at = form; *at; at++) {
    const PythonTerm *operand = *at == 'A' ? &a : *at == 'B' ? &b : NULL;
    operand ? buffer_printf(&out, operand->compound ? "(%s)" : "%s", operand->text)
            : buffer_putc(&out, *at);
  }
  return (PythonTerm){out.size > LONGEST ? NULL : buffer_text(&out), natural, true};
}

static PythonTerm parse_or(PythonParser *p);

// size = tensor ".shape" "[" integer "]"
static PythonTerm parse_size(PythonParser *p, Str tensor) {
  const cJSON *root = p->definition->reader.root;
  const char *name = str_copy(p->definition->arena, tensor);
  const cJSON *node = json_get(json_get(root, "inputs"), name);
  const cJSON *shape = json_get(node ? node : json_get(json_get(root, "outputs"), name), "shape");
  if (!scan_word(&p->at, "shape") || !scan_token(&p->at, "[")) return (PythonTerm){0};
  char *end;
  long index = strtol(p->at, &end, 10), rank = cJSON_GetArraySize(shape);
  bool found = end > p->at && index >= -rank && index < rank;
  p->at = end;
  if (!found || !scan_token(&p->at, "]")) return (PythonTerm){0};
  const cJSON *entry = cJSON_GetArrayItem(shape, (int)(index < 0 ? index + rank : index));
  return (PythonTerm){definition_size(p->definition, entry), .natural = true};
}

// atom = number | axis | size | ("min" | "max") "(" or "," or ")" | "(" or ")"
static PythonTerm parse_atom(PythonParser *p) {
  const char *begin = scan_blanks(&p->at);
  if (isdigit((unsigned char)*begin)) {
    p->at += strspn(begin, "0123456789");
    bool whole = *p->at != '.';
    if (!whole) p->at += 1 + strspn(p->at + 1, "0123456789");
    return (PythonTerm){str_copy(p->definition->arena, str_between(begin, p->at)),
                        .natural = whole};
  }
  Str name = scan_name(&p->at);
  if (name.size && scan_token(&p->at, ".")) return parse_size(p, name);
  if (!scan_token(&p->at, "(")) {
    const BenchAxis *axis = name.size ? definition_axis(p->definition, name) : NULL;
    return (PythonTerm){axis ? axis->name : NULL, .natural = true};
  }
  PythonTerm term = parse_or(p);
  if (name.size) {
    bool known = (str_is(name, "min") || str_is(name, "max")) && scan_token(&p->at, ",");
    PythonTerm other = known ? parse_or(p) : (PythonTerm){0};
    term = combine(p, str_is(name, "min") ? "min(A, B)" : "max(A, B)", term, other,
                   term.natural && other.natural);
  }
  return scan_token(&p->at, ")") ? term : (PythonTerm){0};
}

static PythonTerm raise_to(PythonParser *p, PythonTerm base, PythonTerm exponent) {
  if (!base.text || !exponent.text) return (PythonTerm){0};
  if (text_equal(exponent.text, "0.5")) return combine(p, "sqrt(A)", base, base, false);
  if (text_equal(base.text, "2")) return combine(p, "1 << B", base, exponent, true);
  int times = strlen(exponent.text) == 1 ? *exponent.text - '0' : 0;
  PythonTerm product = times >= 1 && times <= HIGHEST_POWER ? base : (PythonTerm){0};
  while (product.text && --times) product = combine(p, "A * B", product, base, base.natural);
  return product;
}

// unary = ("+" | "-") unary | atom ["**" unary]
static PythonTerm parse_unary(PythonParser *p) {
  PythonTerm term = {0};
  if (++p->depth > DEEPEST) return term;
  if (scan_token(&p->at, "+")) {
    term = parse_unary(p);
  } else if (scan_token(&p->at, "-")) {
    term = parse_unary(p);
    term = combine(p, "-A", term, term, false);
  } else {
    term = parse_atom(p);
    if (term.text && scan_token(&p->at, "**")) term = raise_to(p, term, parse_unary(p));
  }
  p->depth--;
  return term;
}

// A token stands before those that it starts with. The second form is for any operands.
static const struct {
  int level;
  const char *token, *natural_form, *form;
} operators[] = {
    {0, "//", "A / B", "-cdiv(-A, B)"}, {0, "%", "A % B", "A + cdiv(-A, B) * B"},
    {0, "/", NULL, "1.0 * A / B"},      {0, "*", "A * B", "A * B"},
    {1, "+", "A + B", "A + B"},         {1, "-", NULL, "A - B"},
};

// The index of the operator of that level that is next, which it moves past; or -1.
static int take_operator(PythonParser *p, int level) {
  for (int i = 0; i < (int)COUNT(operators); i++)
    if (operators[i].level == level && scan_token(&p->at, operators[i].token)) return i;
  return -1;
}

// arithmetic = operand (operator operand)*, where an operand is of the level below
static PythonTerm parse_arithmetic(PythonParser *p, int level) {
  if (level < 0) return parse_unary(p);
  PythonTerm left = parse_arithmetic(p, level - 1);
  for (int i; left.text && (i = take_operator(p, level)) >= 0;) {
    PythonTerm right = parse_arithmetic(p, level - 1);
    bool natural = left.natural && right.natural && operators[i].natural_form;
    left =
        combine(p, natural ? operators[i].natural_form : operators[i].form, left, right, natural);
  }
  return left;
}

static const char *take_comparison(PythonParser *p) {
  static const char *const tokens[] = {"==", "!=", "<=", ">=", "<", ">"};
  for (size_t i = 0; i < COUNT(tokens); i++)
    if (scan_token(&p->at, tokens[i]))
      return text_format(p->definition->arena, "A %s B", tokens[i]);
  return NULL;
}

// comparison = ["not"] arithmetic (comparator arithmetic)*
static PythonTerm parse_comparison(PythonParser *p) {
  bool negated = scan_word(&p->at, "not"), first = true;
  PythonTerm left = parse_arithmetic(p, 1), all = left;
  for (const char *form; all.text && (form = take_comparison(p)); first = false) {
    PythonTerm right = parse_arithmetic(p, 1), one = combine(p, form, left, right, true);
    all = first ? one : combine(p, "A && B", all, one, true);
    left = right;
  }
  return negated ? combine(p, "!A", all, all, true) : all;
}

// or = and ("or" and)*; and = comparison ("and" comparison)*
static PythonTerm parse_and(PythonParser *p) {
  PythonTerm term = parse_comparison(p);
  while (term.text && scan_word(&p->at, "and"))
    term = combine(p, "A && B", term, parse_comparison(p), true);
  return term;
}

static PythonTerm parse_or(PythonParser *p) {
  PythonTerm term = parse_and(p);
  while (term.text && scan_word(&p->at, "or"))
    term = combine(p, "A || B", term, parse_and(p), true);
  return term;
}

const char *definition_translate(const BenchDefinition *definition, const char *python) {
  PythonParser parser = {definition, .at = python};
  PythonTerm term = parse_or(&parser);
  return *scan_blanks(&parser.at) ? NULL : term.text;
}
