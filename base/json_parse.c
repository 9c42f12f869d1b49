// Parsing, and finding a parsed node in its text again: cJSON keeps no positions.
#include "base/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// cJSON takes every control character for a space.
#define SPACE " \1\2\3\4\5\6\a\b\t\n\v\f\r\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37"

enum { FEW_MEMBERS = 32 }; // more are sorted to find a key that is given twice

// `at` is an opening quote. Returns what follows the closing one, or the end of the text.
static const char *skip_string(const char *at) {
  for (at++; *at && *at != '"'; at++)
    if (at[0] == '\\' && at[1]) at++;
  return *at ? at + 1 : at;
}

typedef struct {
  const char *at;
  const cJSON *wanted;
  const char *key; // of the member that was entered last
} Walk;

// Walks the text of `node` in step with the tree, and stops at the wanted node.
static bool walk_to(Walk *walk, const cJSON *node) {
  walk->at += strspn(walk->at, SPACE ",");
  walk->key = walk->at;
  if (node->string) {
    walk->at = skip_string(walk->at);
    walk->at += strspn(walk->at, SPACE ":");
  }
  if (node == walk->wanted) return true;
  if (*walk->at == '{' || *walk->at == '[') {
    walk->at++;
    for (const cJSON *child = node->child; child; child = child->next)
      if (walk_to(walk, child)) return true;
    walk->at += strcspn(walk->at, "]}");
    walk->at += *walk->at != '\0';
  } else {
    walk->at = *walk->at == '"' ? skip_string(walk->at) : walk->at + strcspn(walk->at, ",]}");
  }
  return false;
}

const char *json_locate_value(const char *text, const cJSON *root, const cJSON *node) {
  Walk walk = {.at = text, .wanted = node};
  return walk_to(&walk, root) ? walk.at : text;
}

const char *json_locate_key(const char *text, const cJSON *root, const cJSON *node) {
  Walk walk = {.at = text, .wanted = node};
  return walk_to(&walk, root) ? walk.key : text;
}

// The code unit of a `\uXXXX` at `at`, or -1.
static long escaped_unit(const char *at) {
  if (at[0] != '\\' || at[1] != 'u') return -1;
  char digits[5] = {0};
  for (int i = 0; i < 4; i++) {
    if (!isxdigit((unsigned char)at[2 + i])) return -1;
    digits[i] = at[2 + i];
  }
  return strtol(digits, NULL, 16);
}

static bool is_high_surrogate(long unit) {
  return unit >= 0xD800 && unit < 0xDC00;
}

static bool is_low_surrogate(long unit) {
  return unit >= 0xDC00 && unit < 0xE000;
}

// Replaces the escapes that cJSON cannot take with one of the same length.
static void mend_escapes(char *text) {
  for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
    long unit = escaped_unit(at);
    if (is_high_surrogate(unit) && is_low_surrogate(escaped_unit(at + 6))) {
      at += 6;
    } else if (unit == 0 || is_high_surrogate(unit) || is_low_surrogate(unit)) {
      for (int i = 0; i < 4; i++) at[2 + i] = "fffd"[i];
    }
  }
}

static const char *find_too_deep(const char *text) {
  long depth = 0;
  for (const char *at = text; *at; at = *at == '"' ? skip_string(at) : at + 1) {
    depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    if (depth > JSON_MAX_DEPTH) return at;
  }
  return NULL;
}

// By key, then by address in the list, so that the later of two equal keys sorts later.
static int compare_members(const void *a, const void *b) {
  const cJSON *const *x = *(const cJSON *const *const *)a;
  const cJSON *const *y = *(const cJSON *const *const *)b;
  int order = strcmp((*x)->string, (*y)->string);
  return order ? order : (x > y) - (x < y);
}

static const cJSON *find_repeated_among_few(const cJSON *object) {
  const cJSON *member = object->child;
  while (member && json_get(object, member->string) == member) member = member->next;
  return member;
}

static const cJSON *find_repeated_key(Arena *arena, const cJSON *json) {
  size_t count = 0;
  for (const cJSON *child = json->child; child; child = child->next, count++) {
    const cJSON *repeated = find_repeated_key(arena, child);
    if (repeated) return repeated;
  }
  if (!cJSON_IsObject(json) || count < 2) return NULL;
  if (count <= FEW_MEMBERS) return find_repeated_among_few(json);
  const cJSON **members = NEW(arena, const cJSON *, count);
  const cJSON ***sorted = NEW(arena, const cJSON **, count);
  for (size_t i = 0; i < count; i++) {
    members[i] = i ? members[i - 1]->next : json->child;
    sorted[i] = &members[i];
  }
  qsort(sorted, count, sizeof *sorted, compare_members);
  for (size_t i = 1; i < count; i++)
    if (text_equal((*sorted[i - 1])->string, (*sorted[i])->string)) return *sorted[i];
  return NULL;
}

static void explain_syntax(Error *err, Source source, const char *at) {
  // cJSON stops one past the place where it wanted a key.
  if (at > source.text && strchr("}/'", at[-1]) && !strchr("}/'", *at ? *at : ' ')) at--;
  const char *before = at;
  while (before > source.text && strchr(SPACE, before[-1])) before--;
  bool after_comma = before > source.text && before[-1] == ',';
  const char *cause = "expected a value, a comma, a colon or a closing bracket here";
  if (!source.text[strspn(source.text, SPACE)])
    cause = "it is empty";
  else if (after_comma && (*at == '}' || *at == ']'))
    cause = "remove the comma before this";
  else if (!at[strspn(at, SPACE)])
    cause = "it ends too early";
  else if (*at == '/' || *at == '#')
    cause = "JSON has no comments";
  else if (*at == '\'')
    cause = "strings need double quotes";
  source_error(err, source, at, "not valid JSON: %s", cause);
}

static bool parse_into(cJSON *holder, Arena *scratch, Source source, Error *err) {
  const char *deep = find_too_deep(source.text);
  if (deep) return FAIL_AT(err, source, deep, "nested more than %d deep", JSON_MAX_DEPTH);
  char *mended = text_copy(scratch, source.text);
  mend_escapes(mended);
  const char *end = mended;
  cJSON *root = cJSON_ParseWithOpts(mended, &end, true);
  if (!root) {
    explain_syntax(err, source, source.text + (end - mended));
    return false;
  }
  holder->child = root;
  const cJSON *repeated = find_repeated_key(scratch, root);
  return !repeated || FAIL_AT(err, source, json_locate_key(source.text, root, repeated),
                              "`%s` is given twice", repeated->string);
}

cJSON *json_parse(Arena *arena, Source source, Error *err) {
  SCOPED Arena scratch = {0};
  cJSON *holder = json_new_object(arena);
  bool ok = parse_into(holder, &scratch, source, err);
  return ok ? holder->child : NULL;
}
