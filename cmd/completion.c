// kernelite completion: the tables of command.h as a script for a shell.
#include <string.h>

#include "base/embed.h"
#include "cmd/cli/command.h"
#include "search/batch/sets.h"

extern const EmbeddedFile shell_scripts[];

// What may stand in a place: some words, and perhaps a path.
typedef struct {
  const char *words;
  bool files, folders;
} Completion;

typedef struct {
  Buffer out;
  const Command *const *all;
  const char *problems, *sets, *commands; // each a list of words
} ShellScript;

// `place` is what the help calls an operand or an option's value.
static Completion completion_of(const ShellScript *script, const char *place) {
  if (strstr(place, "PROBLEM")) return (Completion){script->problems, .files = true};
  if (strstr(place, "SET")) return (Completion){script->sets, .files = true};
  if (strstr(place, "DEVICE")) return (Completion){.words = "auto cuda sim"};
  if (strstr(place, "SHELL")) return (Completion){.words = "bash zsh"};
  return (Completion){"", strstr(place, "FILE") || strstr(place, "PATH") || strstr(place, ".cu"),
                      strstr(place, "DIR") != NULL};
}

static Completion completion_of_value(const ShellScript *script, const Option *option) {
  Texts choices = {0};
  for (const char *const *choice = option->choices; choice && *choice; choice++)
    PUSH(script->out.arena, choices, *choice);
  if (choices.count) return (Completion){.words = texts_join(script->out.arena, choices, " ")};
  return completion_of(script, option->value);
}

static bool repeats(const char *operand) {
  return strstr(operand, "...") != NULL;
}

static void put_bash_case(ShellScript *script, const char *pattern, Completion completion) {
  buffer_printf(&script->out, "  %s) words='%s' paths=%s ;;\n", pattern, completion.words,
                completion.files     ? "file"
                : completion.folders ? "directory"
                                     : "''");
}

static void put_bash_command(ShellScript *script, const Command *command) {
  Arena *arena = script->out.arena;
  Texts names = {0};
  for (const OptionGroup *group = command->groups; group->options; group++) {
    for (const Option *option = group->options; option->name; option++) {
      PUSH(arena, names, text_format(arena, "--%s", option->name));
      if (!option->value) continue;
      put_bash_case(script, text_format(arena, "'%s --%s'", command->name, option->name),
                    completion_of_value(script, option));
    }
  }
  PUSH(arena, names, "--help");
  put_bash_case(script, text_format(arena, "'%s -'", command->name),
                (Completion){.words = texts_join(arena, names, " ")});
  for (int i = 0; command->operands[i]; i++) {
    const char *position =
        repeats(command->operands[i]) ? "[0-9]*" : text_format(arena, "%d", i + 1);
    put_bash_case(script, text_format(arena, "'%s '%s", command->name, position),
                  completion_of(script, command->operands[i]));
  }
}

static void put_bash(ShellScript *script) {
  buffer_puts(&script->out, "# Sets `words` and `paths` to what may stand in a place.\n"
                            "_kernelite_place() {\n  case $1 in\n");
  put_bash_case(script, "command", (Completion){.words = script->commands});
  for (const Command *const *command = script->all; *command; command++)
    put_bash_command(script, *command);
  buffer_printf(&script->out, "  *) return 1 ;;\n  esac\n}\n\n%s",
                embedded_text(shell_scripts, "complete.bash"));
}

// Within single quotes, and within the brackets of a specification of _arguments.
static void put_zsh_text(Buffer *out, const char *text) {
  for (; *text; text++) {
    if (strchr("[]:", *text)) buffer_putc(out, '\\');
    if (*text == '\'') buffer_puts(out, "'\\'");
    buffer_putc(out, *text);
  }
}

static void put_zsh_action(Buffer *out, const char *place, Completion completion) {
  buffer_printf(out, ":%s:", place);
  if (*completion.words && completion.files)
    buffer_printf(out, "{compadd %s; _files}", completion.words);
  else if (*completion.words)
    buffer_printf(out, "(%s)", completion.words);
  else
    buffer_puts(out, completion.files ? "_files" : completion.folders ? "_files -/" : " ");
}

static void put_zsh_option(ShellScript *script, const Option *option) {
  Buffer *out = &script->out;
  const char *end = strstr(option->help, ". ");
  buffer_printf(out, " \\\n    '%s--%s%s[", option->kind == OPTION_TEXTS ? "*" : "", option->name,
                option->value ? "=" : "");
  put_zsh_text(out, end ? str_copy(out->arena, str_between(option->help, end + 1)) : option->help);
  buffer_putc(out, ']');
  if (option->value) put_zsh_action(out, option->value, completion_of_value(script, option));
  buffer_putc(out, '\'');
}

static void put_zsh_command(ShellScript *script, const Command *command) {
  buffer_printf(&script->out, "  %s) _arguments '--help[Show the help.]'", command->name);
  for (const OptionGroup *group = command->groups; group->options; group++)
    for (const Option *option = group->options; option->name; option++)
      put_zsh_option(script, option);
  for (const char *const *operand = command->operands; *operand; operand++) {
    buffer_printf(&script->out, " \\\n    '%s", repeats(*operand) ? "*" : "");
    put_zsh_action(&script->out, *operand, completion_of(script, *operand));
    buffer_putc(&script->out, '\'');
  }
  buffer_puts(&script->out, " ;;\n");
}

static void put_zsh(ShellScript *script) {
  Buffer *out = &script->out;
  buffer_puts(out, "#compdef kernelite\n\n_kernelite_commands() {\n  local -a choices=(\n");
  for (const Command *const *command = script->all; *command; command++) {
    buffer_printf(out, "    '%s:", (*command)->name);
    put_zsh_text(out, (*command)->summary);
    buffer_puts(out, "'\n");
  }
  buffer_puts(out,
              "  )\n  _describe command choices\n}\n\n_kernelite_arguments() {\n  case $1 in\n");
  for (const Command *const *command = script->all; *command; command++)
    put_zsh_command(script, *command);
  buffer_printf(out, "  esac\n}\n\n%s", embedded_text(shell_scripts, "complete.zsh"));
}

static bool gather_words(ShellScript *script, Arena *arena, Error *err) {
  Texts problems = problem_bundled(arena), sets = {0}, names = {0};
  PUSH(arena, sets, SET_OF_ALL);
  for (size_t i = 0; i < problems.count; i++) {
    const Problem *problem = problem_load_bundled(arena, problems.items[i], err);
    if (!problem) return false;
    if (*problem->set) texts_add_once(&sets, arena, problem->set);
  }
  for (const Command *const *command = script->all; *command; command++)
    PUSH(arena, names, (*command)->name);
  script->problems = texts_join(arena, problems, " ");
  script->sets = text_format(arena, "%s %s", texts_join(arena, sets, " "), script->problems);
  script->commands = texts_join(arena, names, " ");
  return true;
}

static bool print_completion(Invocation *invocation, Error *err) {
  const char *shell = invocation->args.operands.items[0];
  if (!text_equal(shell, "bash") && !text_equal(shell, "zsh"))
    return FAIL(err, ERROR_INPUT, "there is completion for bash and zsh, not for `%s`", shell);
  ShellScript script = {.out.arena = invocation->arena, .all = invocation->commands};
  if (!gather_words(&script, invocation->arena, err)) return false;
  (text_equal(shell, "bash") ? put_bash : put_zsh)(&script);
  console_put_raw(&invocation->out, buffer_str(&script.out));
  return true;
}

const Command completion_command = {
    .name = "completion",
    .operands = {"SHELL"},
    .summary = "Print a completion script for bash or zsh",
    .description = "Prints a script that makes the shell complete commands, options and the names "
                   "of problems. SHELL is bash or zsh.",
    .examples = {{"completion bash > ~/.local/share/bash-completion/completions/kernelite",
                  "Install it for bash."},
                 {"completion zsh > ~/.zfunc/_kernelite", "For zsh, if ~/.zfunc is in $fpath."}},
    .run = print_completion,
};
