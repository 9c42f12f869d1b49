#include "cmd/cli/help.h"

enum { COMMAND_COLUMN = 14, OPTION_COLUMN = 24, NARROW_COLUMN = 6, NARROW_WINDOW = 60 };

const char program_summary[] = "find fast CUDA kernels";
const char program_usage[] = "COMMAND [arguments] [options]";

const char program_description[] =
    "kernelite finds fast CUDA kernels. A language model proposes them, a sandboxed judge checks "
    "and times them, and an archive keeps the best of each kind. Without a GPU, a simulator runs "
    "them, and their times are modelled, not measured.";

const Example program_examples[] = {
    {"optimize softmax", "Tune the seeds of a bundled problem; it needs no GPU and no model."},
    {"optimize softmax --model anthropic/claude-sonnet-5-6 --max-cost 2",
     "Let a model search, for at most two dollars."},
    {"eval softmax mine.cu", "Check and time a kernel of your own."},
    {0},
};

const HelpEntry exit_statuses[] = {
    {"0", "Done."},
    {"1", "A kernel was rejected or is unverified, or none was found."},
    {"2", "Bad usage, or a bad problem."},
    {"3", "The environment failed: the driver, the model server or the disk."},
    {"130", "Interrupted. The same command resumes a run."},
    {0},
};

const HelpEntry environment_variables[] = {
    {"OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY",
     "The key of each provider of models."},
    {"OPENAI_BASE_URL, ANTHROPIC_BASE_URL, OLLAMA_HOST", "The default of --base-url."},
    {"KERNELITE_API_KEY", "The key for a --base-url that gets no provider's key."},
    {"NO_COLOR", "Unless it is empty, turns colour off."},
    {0},
};

const char *help_usage(Arena *arena, const Command *command) {
  Buffer usage = {.arena = arena};
  buffer_puts(&usage, command->name);
  for (const char *const *operand = command->operands; *operand; operand++)
    buffer_printf(&usage, " %s", *operand);
  if (command->groups[0].options) buffer_puts(&usage, " [options]");
  return buffer_text(&usage);
}

HelpEntry help_of_option(Arena *arena, const Option *option) {
  Buffer help = {.arena = arena};
  buffer_puts(&help, option->help);
  if (option->more_help) buffer_printf(&help, " %s", option->more_help(arena));
  for (const char *const *choice = option->choices; choice && *choice; choice++)
    buffer_printf(&help, "%s%s%s", choice == option->choices ? " One of: " : "", *choice,
                  choice[1] ? ", " : ".");
  return (HelpEntry){text_format(arena, "--%s%s%s", option->name, option->value ? " " : "",
                                 option->value ? option->value : ""),
                     buffer_text(&help)};
}

static void print_definition(Console *console, HelpEntry definition, size_t column) {
  if (console_columns(console) < NARROW_WINDOW) column = NARROW_COLUMN;
  size_t used = 2 + console_width(definition.term);
  console_print(console, CYAN, "  %s", definition.term);
  if (used + 2 > column) {
    console_print(console, PLAIN, "\n");
    used = 0;
  }
  console_print(console, PLAIN, "%*s", (int)(column - used), "");
  console_wrap(console, PLAIN, definition.meaning, column);
}

static void print_heading(Console *console, const char *title) {
  console_print(console, BOLD, "\n%s:\n", title);
}

static void print_examples(Console *console, const Example *examples) {
  print_heading(console, "Examples");
  for (const Example *example = examples; example->line; example++) {
    const char *line = text_format(&console->arena, "kernelite %s", example->line);
    print_definition(console, (HelpEntry){line, example->meaning}, NARROW_COLUMN);
  }
}

static void print_usage(Console *console, const char *usage, const char *description) {
  console_print(console, BOLD, "Usage:");
  console_print(console, PLAIN, " kernelite %s\n\n", usage);
  console_wrap(console, PLAIN, description, 0);
}

void help_print_program(Console *console, const Command *const *commands) {
  print_usage(console, program_usage, program_description);
  print_heading(console, "Commands");
  for (const Command *const *command = commands; *command; command++)
    print_definition(console, (HelpEntry){(*command)->name, (*command)->summary}, COMMAND_COLUMN);
  print_examples(console, program_examples);
  print_heading(console, "Exit status");
  for (const HelpEntry *status = exit_statuses; status->term; status++)
    print_definition(console, *status, NARROW_COLUMN + 1);
  console_print(console, PLAIN, "\n");
  console_wrap(console, PLAIN,
               "`kernelite COMMAND --help` tells more; `kernelite --version` prints the version.",
               0);
}

void help_print_command(Console *console, const Command *command) {
  print_usage(console, help_usage(&console->arena, command), command->description);
  for (const OptionGroup *group = command->groups; group->options; group++) {
    print_heading(console, group->title);
    for (const Option *option = group->options; option->name; option++)
      print_definition(console, help_of_option(&console->arena, option), OPTION_COLUMN);
  }
  print_examples(console, command->examples);
}
