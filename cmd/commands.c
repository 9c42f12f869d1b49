#include "cmd/commands.h"

#include <unistd.h>

#include "cmd/cli/help.h"

extern const Command optimize_command, eval_command, tune_command, show_command, batch_command,
    report_command, export_command, problems_command, init_command, import_command, profile_command,
    doctor_command, worker_command, mcp_command, manual_command, completion_command;

const Command *const commands[] = {
    &optimize_command,
    &eval_command,
    &tune_command,
    &profile_command,
    &show_command,
    &batch_command,
    &report_command,
    &export_command,
    &problems_command,
    &init_command,
    &import_command,
    &doctor_command,
    &worker_command,
    &mcp_command,
    &manual_command,
    &completion_command,
    NULL,
};

const Command *command_find(Arena *arena, const char *name, Error *err) {
  Texts names = {0};
  for (const Command *const *command = commands; *command; command++) {
    if (text_equal((*command)->name, name)) return *command;
    PUSH(arena, names, (*command)->name);
  }
  if (*name == '-')
    error_set(err, ERROR_INPUT, "`%s` is no command; options go after the command", name);
  else
    error_set(err, ERROR_INPUT, "`%s` is no command%s", name,
              did_you_mean(arena, str_of(name), names.items, names.count));
  return NULL;
}

static bool point_to_help(Error *err, const char *command) {
  Error cause = *err;
  return FAIL(err, cause.kind, "%s\nSee `kernelite %s%s--help`.", cause.message, command,
              *command ? " " : "");
}

static bool run_command(Invocation *invocation, const char *name, char *const *words, Error *err) {
  const Command *command = command_find(invocation->arena, name, err);
  if (!command) return point_to_help(err, "");
  if (!command_parse(invocation, command, words, err)) return point_to_help(err, name);
  if (!invocation->args.help) return command->run(invocation, err);
  help_print_command(&invocation->out, command);
  return true;
}

static bool dispatch(Invocation *invocation, char *const *words, Error *err) {
  const char *first = words[0];
  if (!first) {
    help_print_program(&invocation->log, commands);
    return FAIL(err, ERROR_INPUT, "%s", "");
  }
  if (text_equal(first, "--version") || text_equal(first, "-V")) {
    console_print(&invocation->out, PLAIN, "kernelite %s\n", KERNELITE_VERSION);
    return true;
  }
  if (!text_equal(first, "help") && !text_equal(first, "--help") && !text_equal(first, "-h"))
    return run_command(invocation, first, words + 1, err);
  if (words[1]) return run_command(invocation, words[1], (char *[]){"--help", NULL}, err);
  help_print_program(&invocation->out, commands);
  return true;
}

static void print_error(Console *log, const Error *err) {
  if (!*err->message) return;
  if (err->kind != ERROR_INTERRUPTED) console_print(log, RED, "error: ");
  console_print(log, PLAIN, "%s\n", err->message);
}

int command_main(char *const *words) {
  SCOPED Arena arena = {0};
  Invocation invocation = {&arena, commands, .out = console_open(STDOUT_FILENO),
                           .log = console_open(STDERR_FILENO)};
  Error err;
  bool ok = dispatch(&invocation, words, &err) && console_flush(&invocation.out, &err);
  console_flush_quietly(&invocation.log);
  console_flush_quietly(&invocation.out);
  if (!ok) print_error(&invocation.log, &err);
  console_flush_quietly(&invocation.log);
  return ok ? invocation.rejected : (int)err.kind;
}
