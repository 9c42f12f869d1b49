#include "cmd/export/declarations.h"

#include <ctype.h>
#include <string.h>

#include "eval/lang/cuda/scan.h"

enum { MAX_NESTING = 256 };

#define SPACES "__device__ __host__ __global__ __constant__ __shared__ __managed__"
// The parentheses after these hold no parameters.
#define WITH_OPERAND                                                                               \
  "alignas __align__ __builtin_align__ decltype __attribute__ __launch_bounds__ "                  \
  "__cluster_dims__ __maxnreg__ requires noexcept explicit _Pragma"
#define TAGS "struct class union enum"
// What starts with one of these is neither a function nor a variable of its own.
#define OTHERS "using typedef static_assert concept asm __shared__"

typedef struct {
  Arena *arena;
  Macros macros;
  const char *at;
  int depth;
  Declarations found;
} Scanner;

// A declaration, as far as it has been read.
typedef struct {
  Declaration declaration;
  Str name, previous;
  bool is_other, is_extern, is_class, is_enum, is_constexpr;
  bool in_member_initializers, done;
} Reading;

bool word_among(Str word, const char *words) {
  for (Str each, rest = str_of(words); str_split(&each, &rest, ' ');)
    if (str_equal(each, word)) return true;
  return false;
}

Str token_next(const char **cursor) {
  const char *begin = *cursor + strspn(*cursor, " \t\n\v\f\\"), *at = begin;
  if (*at == '"' || *at == '\'') {
    for (at++; *at && *at != *begin && *at != '\n'; at++) at += *at == '\\' && at[1];
    at += *at == *begin;
  } else if (scan_is_word_part(*at)) {
    while (scan_is_word_part(*at) || (*at == '\'' && isdigit((unsigned char)*begin))) at++;
  } else if (*at) {
    at += text_starts_with(at, "::") || text_starts_with(at, "->") ? 2 : 1;
  }
  *cursor = at;
  return str_between(begin, at);
}

static Str peek(const Scanner *s) {
  const char *at = s->at;
  return token_next(&at);
}

// Moves past the bracket that closes the one just read. In `<…>`, other brackets hide a `>`.
static void skip_group(Scanner *s, char open) {
  int brackets = open != '<', angles = open == '<';
  for (Str token; (brackets > 0 || angles > 0) && (token = token_next(&s->at)).size;) {
    brackets += (strchr("([{", *token.data) != NULL) - (strchr(")]}", *token.data) != NULL);
    if (open == '<' && !brackets) angles += str_is(token, "<") - str_is(token, ">");
  }
}

static void skip_operand(Scanner *s) {
  if (str_is(peek(s), "(")) skip_group(s, *token_next(&s->at).data);
}

static const Macro *find_macro(const Scanner *s, Str name) {
  for (size_t i = 0; i < s->macros.count; i++)
    if (str_equal(s->macros.items[i].name, name)) return &s->macros.items[i];
  return NULL;
}

static bool names_space(const Scanner *s, Str word, int depth) {
  enum { MAX_EXPANSIONS = 4 };
  if (word_among(word, SPACES)) return true;
  const Macro *macro = depth < MAX_EXPANSIONS ? find_macro(s, word) : NULL;
  if (!macro) return false;
  const char *at = macro->body.data;
  for (Str token; (token = token_next(&at)).size;)
    if (names_space(s, token, depth + 1)) return true;
  return false;
}

static void read_scope(Scanner *s, const Declaration *owner);
static Declaration read_declaration(Scanner *s, const Declaration *owner, bool *declares);

// The body of `function`, whose brace has been read.
static void read_body(Scanner *s, const Declaration *function) {
  const char *begin = s->at;
  skip_group(s, '{');
  const char *end = s->at;
  for (s->at = begin; s->at < end && peek(s).size;) {
    if (!str_is(peek(s), "static") || s->depth >= MAX_NESTING) {
      token_next(&s->at);
      continue;
    }
    bool declares;
    Declaration inner = read_declaration(s, function, &declares);
    if (!declares || inner.kind != DECLARED_VARIABLE) continue;
    inner.kind = DECLARED_STATIC;
    PUSH(s->arena, s->found, inner);
  }
  s->at = end;
}

static void take_name(Reading *r, Str word) {
  bool goes_on = str_is(r->previous, "::") || str_is(r->previous, "~");
  Declaration *d = &r->declaration;
  if (!d->declarator || (!goes_on && !d->names.count)) d->declarator = word.data;
  r->name = word;
}

static void read_operator(Scanner *s, Reading *r, Str word) {
  take_name(r, word);
  skip_operand(s); // of `operator()`
  while (peek(s).size && !str_is(peek(s), "(")) token_next(&s->at);
}

static void read_linkage(Scanner *s, Reading *r) {
  PUSH(s->arena, s->found, (Declaration){DECLARED_LINKAGE, .text = token_next(&s->at)});
  r->declaration.text.data = peek(s).data;
  r->is_other = str_is(peek(s), "{");
  if (!r->is_other) return;
  token_next(&s->at);
  read_scope(s, NULL);
  r->done = true;
}

static void read_namespace(Scanner *s, Reading *r) {
  Str token;
  do token = token_next(&s->at);
  while (token.size && !word_among(token, "{ ;"));
  if (str_is(token, "{")) read_scope(s, NULL);
  r->is_other = r->done = true;
}

static void read_word(Scanner *s, Reading *r, Str word) {
  Declaration *d = &r->declaration;
  d->placed |= names_space(s, word, 0);
  d->is_template |= str_is(word, "template");
  d->is_constant |= str_is(word, "const");
  r->is_constexpr |= word_among(word, "constexpr __constant__");
  r->is_other |= word_among(word, OTHERS);
  r->is_enum |= str_is(word, "enum");
  r->is_class |= word_among(word, "struct class union");
  if (word_among(word, WITH_OPERAND) || find_macro(s, word))
    skip_operand(s);
  else if (str_is(word, "namespace"))
    read_namespace(s, r);
  else if (str_is(word, "extern") && *peek(s).data == '"')
    read_linkage(s, r);
  else if (str_is(word, "extern"))
    r->is_extern = true;
  else if (d->kind != DECLARED_FUNCTION && str_is(word, "operator"))
    read_operator(s, r, word);
  else if (d->kind != DECLARED_FUNCTION && !word_among(word, TAGS) &&
           !word_among(r->previous, TAGS))
    take_name(r, word);
}

static void end_declarator(Scanner *s, Reading *r) {
  if (r->name.size) PUSH(s->arena, r->declaration.names, r->name);
  r->name = (Str){0};
}

static void skip_initializer(Scanner *s, Reading *r) {
  r->declaration.placed |= word_among(peek(s), "default delete"); // nvcc infers these
  bool lists_more = !r->is_constexpr && !r->declaration.is_constant && !r->is_other;
  while (peek(s).size && !word_among(peek(s), lists_more ? "; , }" : "; }")) {
    Str token = token_next(&s->at);
    if (word_among(token, "( [ {")) skip_group(s, *token.data);
  }
}

static void read_braces(Scanner *s, Reading *r) {
  Declaration *d = &r->declaration;
  bool after_name = r->previous.size && scan_is_word_part(*r->previous.data);
  if (d->kind == DECLARED_FUNCTION && !(r->in_member_initializers && after_name)) {
    read_body(s, d);
    r->done = true;
  } else if (d->kind != DECLARED_FUNCTION && (r->is_class || r->is_enum)) {
    r->is_enum ? skip_group(s, '{') : read_scope(s, d);
    r->is_class = r->is_enum = false;
    r->name = (Str){0};
    d->names.count = 0; // its bases
  } else {
    skip_group(s, '{');
  }
}

static void read_sign(Scanner *s, Reading *r, Str sign) {
  Declaration *d = &r->declaration;
  bool is_function = d->kind == DECLARED_FUNCTION;
  switch (sign.size == 1 ? *sign.data : 0) {
  case ';': r->done = true; break;
  case ',': end_declarator(s, r); break;
  case '=': skip_initializer(s, r); break;
  case '{': read_braces(s, r); break;
  case '*': d->is_constant &= is_function; break;
  case '~': take_name(r, sign); break;
  case '<': skip_group(s, '<'); break;
  case ':':
    r->in_member_initializers = is_function;
    r->done = r->is_other = word_among(r->previous, "public private protected");
    break;
  case '[':
    d->is_array |= !str_is(peek(s), "[");
    skip_group(s, '[');
    break;
  case '(':
    r->is_other |= !is_function && word_among(peek(s), "* &"); // a pointer to a function
    d->kind = DECLARED_FUNCTION;
    skip_group(s, '(');
    break;
  default: break;
  }
}

// `owner` is the class or function around it, or NULL in a namespace.
static Declaration read_declaration(Scanner *s, const Declaration *owner, bool *declares) {
  const char *begin = peek(s).data;
  Reading r = {.declaration = {DECLARED_VARIABLE, .text.data = begin,
                               .outermost = owner ? owner->outermost : begin,
                               .is_template = owner && owner->is_template}};
  Declaration *d = &r.declaration;
  s->depth++;
  while (!r.done && peek(s).size && !str_is(peek(s), "}")) {
    Str token = token_next(&s->at);
    (scan_is_word_part(*token.data) ? read_word : read_sign)(s, &r, token);
    r.previous = token;
  }
  s->depth--;
  end_declarator(s, &r);
  d->text = str_between(d->text.data, MAX(d->text.data, s->at));
  d->is_constant |= r.is_constexpr;
  *declares = d->names.count && !r.is_other && !(r.is_extern && d->kind == DECLARED_VARIABLE);
  return *d;
}

// Up to and past the brace that closes a namespace, or the class `owner`.
static void read_scope(Scanner *s, const Declaration *owner) {
  if (s->depth >= MAX_NESTING) {
    skip_group(s, '{');
    return;
  }
  while (peek(s).size && !str_is(peek(s), "}")) {
    bool declares;
    Declaration declaration = read_declaration(s, owner, &declares);
    if (declares && (!owner || declaration.kind == DECLARED_FUNCTION))
      PUSH(s->arena, s->found, declaration);
  }
  token_next(&s->at);
}

Declarations declarations_find(Arena *arena, const char *code, Macros macros) {
  Scanner scanner = {arena, macros, .at = code};
  while (peek(&scanner).size) read_scope(&scanner, NULL); // both arms of an #if may close a brace
  return scanner.found;
}
