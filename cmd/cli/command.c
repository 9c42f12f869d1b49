#include "cmd/cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  CommonArgs *args;
  void *own;
  Arena *arena;
  const Command *command;
  Error *err;
} OptionParser;

// Plain decimals only: strtod alone also takes "nan", "0x10" and leading spaces.
static bool read_number(double *out, const char **cursor) {
  char *end;
  *out = strtod(*cursor, &end);
  size_t size = (size_t)(end - *cursor);
  bool plain = size > 0 && strspn(*cursor, "0123456789.eE+-") >= size;
  *cursor = end;
  return plain && isfinite(*out);
}

// duration = number | (number ("s" | "m" | "h" | "d"))+
static bool read_duration(double *out, const char *text) {
  static const char units[] = "smhd";
  static const double seconds[] = {1, 60, 3600, 86400};
  *out = 0;
  for (const char *cursor = text; *cursor; cursor++) {
    double count;
    bool first = cursor == text;
    if (!read_number(&count, &cursor) || count < 0) return false;
    if (!*cursor) {
      *out = count;
      return first && count > 0;
    }
    const char *unit = strchr(units, *cursor);
    if (!unit) return false;
    *out += count * seconds[unit - units];
  }
  return *out > 0 && isfinite(*out);
}

static bool read_seed(uint64_t *out, const char *text) {
  char *end;
  errno = 0;
  *out = strtoull(text, &end, 10);
  return isdigit((unsigned char)*text) && !*end && errno == 0;
}

static bool read_in_range(double *out, const Option *option, const char *text) {
  return read_number(out, &text) && !*text && *out >= option->min && *out <= option->max;
}

static bool is_choice(const Option *option, const char *text) {
  for (const char *const *choice = option->choices; choice && *choice; choice++)
    if (text_equal(*choice, text)) return true;
  return !option->choices;
}

static bool store(OptionParser *parser, const Option *option, const char *text) {
  void *field = (char *)(option->own ? parser->own : parser->args) + option->offset;
  double number;
  switch (option->kind) {
  case OPTION_FLAG: *(bool *)field = true; return true;
  case OPTION_TEXT: *(const char **)field = text; return is_choice(option, text);
  case OPTION_TEXTS: PUSH(parser->arena, *(Texts *)field, text); return is_choice(option, text);
  case OPTION_NUMBER: return read_in_range(field, option, text);
  case OPTION_SEED: return read_seed(field, text);
  case OPTION_DURATION: return read_duration(field, text);
  case OPTION_INTEGER:
    if (!read_in_range(&number, option, text) || number != floor(number)) return false;
    *(int *)field = (int)number;
    return true;
  }
  return false;
}

static const char *what_it_takes(Arena *arena, const Option *option) {
  if (option->kind == OPTION_DURATION) return "a time such as 90s, 15m or 1h30m";
  if (option->kind == OPTION_SEED)
    return text_format(arena, "a whole number from 0 to %" PRIu64, UINT64_MAX);
  if (!option->choices)
    return text_format(arena, "a %snumber from %.10g to %.10g",
                       option->kind == OPTION_INTEGER ? "whole " : "", option->min, option->max);
  Buffer list = {.arena = arena};
  for (const char *const *choice = option->choices; *choice; choice++)
    buffer_printf(&list, "%s%s", list.size == 0 ? "" : choice[1] ? ", " : " or ", *choice);
  return buffer_text(&list);
}

static const Option *find_option(OptionParser *parser, Str word) {
  Texts known = {0};
  for (const OptionGroup *group = parser->command->groups; group->options; group++) {
    for (const Option *option = group->options; option->name; option++) {
      const char *spelling = text_format(parser->arena, "--%s", option->name);
      if (str_is(word, spelling)) return option;
      PUSH(parser->arena, known, spelling);
    }
  }
  return FAIL_NULL(parser->err, ERROR_INPUT, "`%s` has no option `%.*s`%s", parser->command->name,
                   STR_ARG(word), did_you_mean(parser->arena, word, known.items, known.count));
}

// option = "--" name | "--" name "=" value | "--" name value
static bool parse_option(OptionParser *parser, char *const **cursor) {
  const char *word = **cursor, *equals = strchrnul(word, '='), *next = (*cursor)[1];
  const Option *option = find_option(parser, str_between(word, equals));
  if (!option) return false;
  const char *value = *equals ? equals + 1 : "";
  if (option->kind == OPTION_FLAG) {
    if (*equals) return FAIL(parser->err, ERROR_INPUT, "--%s takes no value", option->name);
  } else {
    if (!*equals && next && !text_starts_with(next, "--")) value = *++*cursor;
    if (!*value)
      return FAIL(parser->err, ERROR_INPUT, "--%s needs a value: --%s %s", option->name,
                  option->name, option->value);
  }
  PUSH(parser->arena, parser->args->given, option->name);
  return store(parser, option, value) ||
         FAIL(parser->err, ERROR_INPUT, "--%s takes %s, not `%s`", option->name,
              what_it_takes(parser->arena, option), value);
}

static bool check_operands(OptionParser *parser) {
  const Command *command = parser->command;
  Texts given = parser->args->operands;
  bool needed = !command->instead || !args_given(parser->args, command->instead);
  size_t allowed = 0;
  for (const char *const *operand = command->operands; *operand; operand++, allowed++) {
    if (needed && allowed >= given.count && **operand != '[')
      return FAIL(parser->err, ERROR_INPUT, "`%s` needs %s", command->name, *operand);
    if (strstr(*operand, "...")) return true;
  }
  return given.count <= allowed ||
         FAIL(parser->err, ERROR_INPUT, "`%s` is one argument too many for `%s`",
              given.items[allowed], command->name);
}

static bool asks_for_help(char *const *words) {
  for (; *words && !text_equal(*words, "--"); words++)
    if (text_equal(*words, "--help") || text_equal(*words, "-h")) return true;
  return false;
}

bool command_parse(Invocation *out, const Command *command, char *const *words, Error *err) {
  out->own = arena_alloc(out->arena, 1, command->own_size);
  if (command->set_defaults) command->set_defaults(out->own);
  OptionParser parser = {&out->args, out->own, out->arena, command, err};
  out->args.help = asks_for_help(words);
  if (out->args.help) return true;
  for (bool options_ended = false; *words; words++) {
    if (!**words) return FAIL(err, ERROR_INPUT, "`%s` was given an empty argument", command->name);
    if (options_ended || **words != '-')
      PUSH(out->arena, out->args.operands, *words);
    else if (text_equal(*words, "--"))
      options_ended = true;
    else if (!parse_option(&parser, &words))
      return false;
  }
  return check_operands(&parser);
}
