// command.h: the commands and their options, as data. Parsing, --help, the manual page and the
// shells' completions all read these tables.
#pragma once

#include "cmd/cli/invocation.h"

typedef enum {
  OPTION_FLAG,     // bool
  OPTION_TEXT,     // const char *
  OPTION_TEXTS,    // Texts: it may be given many times
  OPTION_INTEGER,  // int, from `min` to `max`
  OPTION_NUMBER,   // double, from `min` to `max`
  OPTION_SEED,     // uint64_t
  OPTION_DURATION, // double, in seconds: "90s", "1h30m"
} OptionKind;

// A list of options ends with a NULL name.
typedef struct {
  const char *name;  // without its dashes
  const char *value; // what help calls it, where "DIR", "FILE" and "PATH" complete as paths
  OptionKind kind;
  bool own; // the value goes into the command's own struct, not into CommonArgs
  size_t offset;
  const char *help;
  double min, max;
  const char *const *choices; // if not NULL, the only values allowed; they end with NULL
  const char *(*more_help)(Arena *arena); // what help cannot say as a constant; may be NULL
} Option;

// For an Option: where its value goes.
#define INTO(field) .offset = offsetof(CommonArgs, field)
#define OWN(Type, field) .own = true, .offset = offsetof(Type, field)

typedef struct {
  const char *title;
  const Option *options;
} OptionGroup;

typedef struct {
  const char *line; // what follows "kernelite "
  const char *meaning;
} Example;

enum { MAX_OPERANDS = 2, MAX_GROUPS = 7, MAX_EXAMPLES = 4 };

// Each array ends at its first zeroed entry.
typedef struct Command {
  const char *name;
  const char *operands[MAX_OPERANDS + 1]; // "[ID]" may be left out; "SET..." may be repeated
  const char *instead;                    // an option with which no operand is needed, or NULL
  const char *summary;                    // one short line
  const char *description;
  OptionGroup groups[MAX_GROUPS + 1];
  Example examples[MAX_EXAMPLES + 1];
  size_t own_size;                 // of the struct that its OWN options go into
  void (*set_defaults)(void *own); // NULL leaves that struct zeroed
  bool (*run)(Invocation *invocation, Error *err);
} Command;

// Reads what follows the command's name. With --help, operands may be missing.
bool command_parse(Invocation *out, const Command *command, char *const *words, Error *err);
