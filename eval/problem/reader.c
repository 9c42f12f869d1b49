#include "eval/problem/reader.h"

#include <math.h>
#include <string.h>

#include "eval/problem/scan.h"

// Writes the way from `from` down to `node`, if there is one.
static bool trace(Buffer *path, const cJSON *from, const cJSON *node) {
  if (from == node) return true;
  size_t mark = path->size, index = 0;
  for (const cJSON *child = from->child; child; child = child->next, index++) {
    if (child->string)
      buffer_printf(path, "%s%s", mark ? "." : "", child->string);
    else
      buffer_printf(path, "[%zu]", index);
    if (trace(path, child, node)) return true;
    path->size = mark;
  }
  return false;
}

static const char *field_name(Reader *reader, const cJSON *node) {
  Buffer path = {.arena = reader->arena};
  trace(&path, reader->root, node);
  return path.size ? buffer_text(&path) : "the problem";
}

void reader_error(Reader *reader, const cJSON *node, const char *format, ...) {
  Source json = reader->json;
  source_error(reader->err, json, json_locate_key(json.text, reader->root, node), "%s %s",
               field_name(reader, node), TEXT_OF_ARGUMENTS(reader->arena, format));
}

static bool is_listed(const char *name, const char *const *list) {
  while (*list && !text_equal(*list, name)) list++;
  return *list != NULL;
}

static bool refuse_field(Reader *reader, const cJSON *member, const char *const *known) {
  Buffer list = {.arena = reader->arena};
  size_t count = 0;
  for (; known[count]; count++)
    buffer_printf(&list, "%s%s", count ? ", " : "; here it knows ", known[count]);
  const char *guess = did_you_mean(reader->arena, str_of(member->string), known, count);
  return REFUSE(reader, member, "is not a field that kernelite knows%s",
                *guess ? guess : buffer_text(&list));
}

bool reader_fields(Reader *reader, const cJSON *node, const char *const *known) {
  if (!cJSON_IsObject(node)) return REFUSE(reader, node, "must be an object, in { }");
  for (const cJSON *member = node->child; member; member = member->next)
    if (!is_listed(member->string, known)) return refuse_field(reader, member, known);
  return true;
}

bool reader_require(const cJSON **out, Reader *reader, const cJSON *object, const char *key) {
  *out = json_get(object, key);
  return *out || REFUSE(reader, object, "needs `%s`", key);
}

static bool within(Reader *reader, const cJSON *node, int limit) {
  return cJSON_GetArraySize(node) <= limit || REFUSE(reader, node, "has more than %d items", limit);
}

bool reader_object(Reader *reader, const cJSON *node, int limit) {
  if (node && !cJSON_IsObject(node)) return REFUSE(reader, node, "must be an object, in { }");
  return within(reader, node, limit);
}

bool reader_array(Reader *reader, const cJSON *node, int limit) {
  if (node && !cJSON_IsArray(node)) return REFUSE(reader, node, "must be a list, in [ ]");
  return within(reader, node, limit);
}

bool reader_text(const char **out, Reader *reader, const cJSON *node) {
  if (!node) return true;
  if (!cJSON_IsString(node)) return REFUSE(reader, node, "must be a string");
  *out = node->valuestring;
  return true;
}

bool reader_size(int64_t *out, Reader *reader, const cJSON *node) {
  if (!node) return true;
  if (!json_is_integer(node) || node->valuedouble < 0 || node->valuedouble > 0x1p40)
    return REFUSE(reader, node, "must be a whole number from 0 to 2^40");
  *out = (int64_t)node->valuedouble;
  return true;
}

bool reader_amount(double *out, Reader *reader, const cJSON *node) {
  if (!node) return true;
  if (!cJSON_IsNumber(node) || node->valuedouble < 0 || !isfinite(node->valuedouble))
    return REFUSE(reader, node, "must be a number that is not negative");
  *out = node->valuedouble;
  return true;
}

static const Expr *number_expr(Reader *reader, const cJSON *node, const char *at) {
  bool whole = json_is_integer(node) && strspn(at, "-0123456789") == strspn(at, "-0123456789.eE");
  Value value = whole ? value_integer((int64_t)node->valuedouble) : value_real(node->valuedouble);
  return expr_constant(reader->arena, reader->json, at, value);
}

// Parses the string where it stands in the file, so that a caret can point into it. One with
// escapes is parsed from a copy that has the same line number.
static const Expr *string_expr(Reader *reader, const cJSON *node, const char *quote) {
  Source source = reader->json;
  const char *cursor = quote + 1;
  size_t size = strlen(node->valuestring);
  if (strcspn(cursor, "\\\"") != size) {
    Buffer copy = {.arena = reader->arena};
    for (int line = source_line(source, quote); line > 1; line--) buffer_putc(&copy, '\n');
    buffer_puts(&copy, node->valuestring);
    source.text = buffer_text(&copy);
    cursor = source.text + copy.size - size;
  }
  const char *end = cursor + size;
  const Expr *expr = expr_parse(reader->arena, source, &cursor, false, reader->err);
  if (!expr || scan_blanks(&cursor) == end) return expr;
  source_error(reader->err, source, cursor, "expected an operator or the end of the expression");
  return NULL;
}

bool reader_expr(const Expr **out, Reader *reader, const cJSON *node, const Scope *scope,
                 const char *what) {
  if (!node) return true;
  if (!cJSON_IsString(node) && !(cJSON_IsNumber(node) && isfinite(node->valuedouble)))
    return REFUSE(reader, node, "must be a number, or an expression in quotes");
  const char *at = json_locate_value(reader->json.text, reader->root, node);
  *out = cJSON_IsNumber(node) ? number_expr(reader, node, at) : string_expr(reader, node, at);
  return *out && expr_check_names(*out, scope, field_name(reader, node), what, reader->err);
}
