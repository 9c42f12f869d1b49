#include "cmd/init/signature.h"

#include <string.h>

#include "eval/cpp_token.h"

typedef VEC(Str) Tokens;

typedef struct {
  Arena *arena;
  Source source;
  Tokens tokens;
  Error *err;
} SignatureReader;

// Without comments, literals and the preprocessor's lines.
static Tokens tokenize(Arena *arena, const char *at) {
  Tokens tokens = {0};
  for (CppToken token; (token = cpp_next_token(&at)).kind != CPP_END;) {
    if (str_is(token.text, "#"))
      at = cpp_end_of_line(at);
    else if (token.kind == CPP_WORD || token.kind == CPP_NUMBER || token.kind == CPP_SIGN)
      PUSH(arena, tokens, token.text);
  }
  return tokens;
}

static bool is(const SignatureReader *reader, size_t index, const char *text) {
  return index < reader->tokens.count && str_is(reader->tokens.items[index], text);
}

// The first such token in [from, to), or else `to`.
static size_t find(const SignatureReader *reader, size_t from, size_t to, const char *text) {
  while (from < to && !is(reader, from, text)) from++;
  return MIN(from, to);
}

// The bracket that closes the one at `open`, or else the number of tokens.
static size_t closing(const SignatureReader *reader, size_t open) {
  int depth = 0;
  for (; open < reader->tokens.count; open++) {
    char c = *reader->tokens.items[open].data;
    depth += (strchr("([{", c) != NULL) - (strchr(")]}", c) != NULL);
    if (depth == 0) break;
  }
  return MIN(open, reader->tokens.count);
}

static bool parse_type(Dtype *out, const char *type_name) {
  static const char *const nearest[][2] = {
      {"unsigned int", "uint32"},     {"char", "int8"},
      {"nv_bfloat16", "bfloat16"},    {"size_t", "int64"},
      {"uint64_t", "int64"},          {"unsigned long", "int64"},
      {"unsigned long long", "int64"}};
  for (size_t i = 0; i < COUNT(nearest); i++)
    if (text_equal(type_name, nearest[i][0])) type_name = nearest[i][1];
  return dtype_parse(out, str_of(type_name));
}

static bool is_qualifier(Str word) {
  static const char *const qualifiers[] = {"const",      "volatile", "__restrict__",
                                           "__restrict", "std",      ":"};
  return IS_AMONG(word, qualifiers);
}

// parameter = type "*"? name ("[" … "]")? ("=" default)?
static bool read_parameter(Parameter *out, SignatureReader *reader, size_t from, size_t to) {
  to = find(reader, from, to, "=");
  size_t name = find(reader, from + 1, to, "[") - 1, star = find(reader, from, name, "*");
  Texts type = {0};
  for (size_t i = from; i < name; i++)
    if (i != star && !is_qualifier(reader->tokens.items[i]))
      PUSH(reader->arena, type, str_copy(reader->arena, reader->tokens.items[i]));
  *out = (Parameter){
      str_copy(reader->arena, reader->tokens.items[name]), .pointer = star < name || name + 1 < to,
      .access = find(reader, from, star, "const") < star ? ACCESS_INPUT : ACCESS_OUTPUT};
  return parse_type(&out->dtype, texts_join(reader->arena, type, " ")) ||
         FAIL_AT(reader->err, reader->source, reader->tokens.items[from].data,
                 "this parameter is no named number, nor a pointer to numbers; change it, or start "
                 "without --from");
}

typedef enum { USE_READ, USE_WRITE, USE_UPDATE } Use;

// Of `name[…]` at `at`, in a body that ends at `end`.
static Use use_at(const SignatureReader *reader, size_t at, size_t end, const char *name) {
  size_t after = closing(reader, at + 1) + 1, stop = find(reader, after, end, ";");
  if (after >= end) return USE_READ;
  if (is(reader, after, "=") && !is(reader, after + 1, "="))
    return find(reader, after, stop, name) < stop ? USE_UPDATE : USE_WRITE;
  bool compound =
      strchr("+-*/&|^", *reader->tokens.items[after].data) && is(reader, after + 1, "=");
  return compound ? USE_UPDATE : USE_READ;
}

// Of a pointer that is not const. One that is only passed on, as to atomicAdd, is an output.
static Access access_in_body(const SignatureReader *reader, size_t from, size_t to,
                             const char *name) {
  bool read = false;
  for (size_t at = from; (at = find(reader, at + 1, to, name)) < to;) {
    if (!is(reader, at + 1, "[") || is(reader, at - 1, "&")) continue;
    Use use = use_at(reader, at, to, name);
    if (use != USE_READ) return read || use == USE_UPDATE ? ACCESS_INOUT : ACCESS_OUTPUT;
    read = true;
  }
  return read ? ACCESS_INPUT : ACCESS_OUTPUT;
}

static void read_body(Signature *out, const SignatureReader *reader, size_t from, size_t to) {
  for (size_t at = from; (at = find(reader, at + 1, to, "blockIdx")) < to;) {
    out->planar |= is(reader, at + 2, "y");
    size_t end = find(reader, at, to, ";"), start = at;
    while (start > from && !is(reader, start, ";")) start--;
    out->flat |= find(reader, start, end, "threadIdx") < end;
  }
  EACH (parameter, out->parameters) {
    if (parameter->pointer && parameter->access != ACCESS_INPUT)
      parameter->access = access_in_body(reader, from, to, parameter->name);
  }
}

typedef struct {
  size_t start, open, close, end; // `__global__`, its parameters' brackets, and its closing brace
} Definition;

// False if no kernel is defined after token `from`.
static bool find_definition(Definition *out, const SignatureReader *reader, size_t from) {
  size_t count = reader->tokens.count;
  for (size_t start; (start = find(reader, from, count, "__global__")) < count; from = start + 1) {
    size_t open = find(reader, start, count, "(");
    if (is(reader, open - 1, "__launch_bounds__"))
      open = find(reader, closing(reader, open), count, "(");
    size_t close = closing(reader, open);
    *out = (Definition){start, open, close, closing(reader, close + 1)};
    if (is(reader, close + 1, "{") && out->end < count) return true;
  }
  return false;
}

static Str device_code(const SignatureReader *reader, Definition last) {
  for (Definition next; find_definition(&next, reader, last.end);) last = next;
  const char *end = reader->tokens.items[last.end].data + 1;
  bool has_host_code = strstr(end, "<<<") ||
                       find(reader, last.end, reader->tokens.count, "main") < reader->tokens.count;
  return has_host_code ? str_between(reader->source.text, end) : str_of(reader->source.text);
}

bool signature_read(Signature *out, Arena *arena, Source source, Error *err) {
  SignatureReader reader = {arena, source, tokenize(arena, source.text), err};
  Definition kernel;
  if (!find_definition(&kernel, &reader, 0))
    return FAIL(err, ERROR_INPUT, "%s defines no __global__ function", source.name);
  if (kernel.start > 0 && is(&reader, kernel.start - 1, ">") && !strstr(source.text, "@launch"))
    return FAIL_AT(err, source, reader.tokens.items[kernel.start].data,
                   "this kernel is a template: add a `// @launch` line that gives its arguments");
  *out = (Signature){str_copy(arena, reader.tokens.items[kernel.open - 1]),
                     .device_code = device_code(&reader, kernel)};
  for (size_t from = kernel.open + 1, to; from < kernel.close; from = to + 1) {
    to = find(&reader, from + 1, kernel.close, ",");
    Parameter parameter;
    if (!read_parameter(&parameter, &reader, from, to)) return false;
    PUSH(arena, out->parameters, parameter);
  }
  read_body(out, &reader, kernel.close, kernel.end);
  return true;
}
