// kernelite manual: the tables of command.h as a manual page.
#include <ctype.h>

#include "cmd/cli/help.h"

// After `\&`, no text can be taken for a request.
static void put_line(Buffer *out, const char *request, const char *text) {
  buffer_printf(out, "%s\\&", request);
  for (; *text; text++) {
    if (*text == '\\')
      buffer_puts(out, "\\e");
    else if (*text == '-')
      buffer_puts(out, "\\-");
    else
      buffer_putc(out, *text);
  }
  buffer_putc(out, '\n');
}

static void put_definition(Buffer *out, HelpEntry definition) {
  put_line(out, ".TP\n.B ", definition.term);
  put_line(out, "", definition.meaning);
}

static void put_examples(Buffer *out, const Example *examples) {
  for (const Example *example = examples; example->line; example++)
    put_definition(
        out, (HelpEntry){text_format(out->arena, "kernelite %s", example->line), example->meaning});
}

// The first command that has these options, which alone lists them.
static const Command *first_with(const Command *const *commands, const Option *options) {
  for (const Command *const *command = commands;; command++)
    for (const OptionGroup *group = (*command)->groups; group->options; group++)
      if (group->options == options) return *command;
}

static void put_group(Buffer *out, const Command *const *commands, const Command *command,
                      const OptionGroup *group) {
  const Command *first = first_with(commands, group->options);
  put_line(out, ".SS ", group->title);
  if (first != command) {
    buffer_printf(out, "As for\n.BR %s .\n", first->name);
    return;
  }
  for (const Option *option = group->options; option->name; option++)
    put_definition(out, help_of_option(out->arena, option));
}

static void put_command(Buffer *out, const Command *const *commands, const Command *command) {
  buffer_puts(out, ".SH KERNELITE ");
  for (const char *at = command->name; *at; at++) buffer_putc(out, (char)toupper(*at));
  put_line(out, "\n.B kernelite ", help_usage(out->arena, command));
  put_line(out, ".PP\n", command->description);
  for (const OptionGroup *group = command->groups; group->options; group++)
    put_group(out, commands, command, group);
  buffer_puts(out, ".SS Examples\n");
  put_examples(out, command->examples);
}

static void put_section(Buffer *out, const char *title, const HelpEntry *definitions) {
  buffer_printf(out, ".SH %s\n", title);
  for (; definitions->term; definitions++) put_definition(out, *definitions);
}

static bool print_manual(Invocation *invocation, Error *err) {
  const Command *const *commands = invocation->commands;
  Buffer out = {.arena = invocation->arena};
  buffer_printf(&out, ".TH KERNELITE 1 \"\" \"kernelite %s\"\n.nh\n.ad l\n", KERNELITE_VERSION);
  buffer_printf(&out, ".SH NAME\nkernelite \\- %s\n", program_summary);
  put_line(&out, ".SH SYNOPSIS\n.B kernelite\n", program_usage);
  put_line(&out, ".SH DESCRIPTION\n", program_description);
  put_examples(&out, program_examples);
  buffer_puts(&out, ".SH COMMANDS\n");
  for (const Command *const *command = commands; *command; command++)
    put_definition(&out, (HelpEntry){(*command)->name, (*command)->summary});
  for (const Command *const *command = commands; *command; command++)
    put_command(&out, commands, *command);
  put_section(&out, "EXIT STATUS", exit_statuses);
  put_section(&out, "ENVIRONMENT", environment_variables);
  console_put_raw(&invocation->out, buffer_str(&out));
  return console_flush(&invocation->out, err);
}

const Command manual_command = {
    .name = "manual",
    .summary = "Print the manual page",
    .description = "Prints the help of every command as a manual page, in roff.",
    .examples = {{"manual | man -l -", "Read it without installing it."}},
    .run = print_manual,
};
