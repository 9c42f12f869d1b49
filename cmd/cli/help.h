// help.h: the tables of command.h, as --help prints them.
#pragma once

#include "cmd/cli/command.h"

typedef struct {
  const char *term, *meaning;
} HelpEntry;

// What the program is, its first examples, its exit statuses and the variables that it reads. The
// lists end with a zeroed entry.
extern const char program_summary[], program_usage[], program_description[];
extern const Example program_examples[];
extern const HelpEntry exit_statuses[], environment_variables[];

// `commands` ends with NULL.
void help_print_program(Console *console, const Command *const *commands);
void help_print_command(Console *console, const Command *command);

// "eval PROBLEM KERNEL.cu... [options]"
const char *help_usage(Arena *arena, const Command *command);

// "--out DIR", and all its help.
HelpEntry help_of_option(Arena *arena, const Option *option);
