// The program's edges: help, exit statuses, and streams that cannot be written.
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/commands.h"
#include "tests/cmd/program.h"
#include "tests/cmd/terminal.h"

TEST(help_goes_to_stdout_and_names_every_command) {
  const char *help = output_of(RUN("--help"), 0), *manual = output_of(RUN("manual"), 0);
  for (const Command *const *command = commands; *command; command++) {
    assert_contains(help, (*command)->summary);
    assert_contains(manual, (*command)->summary);
  }
  assert_contains(output_of(RUN("optimize", "--budget", "--help"), 0), "Examples:");
  assert_string_equal(output_of(RUN("help", "eval"), 0), output_of(RUN("eval", "-h"), 0));
  assert_true(text_starts_with(output_of(RUN("--version"), 0), "kernelite 0."));
}

static void assert_refused(Ending ending, const char *words) {
  assert_contains(log_of(ending, 2), words);
  assert_string_equal(ending.out, "");
}

TEST(bad_usage_is_status_2_and_makes_no_folder) {
  const char *out = new_path("run");
  assert_refused(RUN(NULL), "Commands:");
  assert_refused(RUN("evl"), "did you mean `eval`");
  assert_refused(RUN("eval", "softmx", "k.cu"), "did you mean `softmax`");
  assert_refused(RUN("eval", AFFINE, "missing.cu"), "missing.cu");
  assert_refused(RUN("eval", AFFINE, KERNEL("good"), "--device", "tpu"), "tpu");
  assert_refused(RUN("optimize", AFFINE, "--out", out, "--without", "plan"), "plans");
  assert_refused(RUN("optimize", AFFINE, "--out", out, "--samples", "3"), "needs a --model");
  assert_refused(RUN("optimize", AFFINE, "--out", out, "--model", "unheard-of"), "--base-url");
  assert_refused(RUN("batch", PROBLEMS), "--out");
  assert_refused(RUN("batch", "lmm", "--out", out), "no set");
  assert_refused(RUN("show", out), out);
  assert_refused(RUN("report", test_folder()), "no run and no batch");
  assert_false(file_exists(out));
}

TEST(a_missing_key_is_status_3) {
  Ending ending =
      RUN("optimize", AFFINE, "--out", new_path("run"), "--model", "openai/gpt-6.2-sol");
  assert_contains(log_of(ending, 3), "OPENAI_API_KEY");
}

TEST(a_full_or_closed_stdout_is_status_3) {
  int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
  assert_contains(log_of(RUN_WITH((Setting){.out = full}, "problems"), 3), "No space left");
  close(full);
  Process closed =
      process_start((Setting){0}, WORDS("sh", "-c", "\"$0\" problems >&-", program_path()));
  assert_contains(log_of(process_finish(closed), 3), "cannot write to stdout");
}

TEST(a_reader_that_left_ends_it_quietly) {
  int ends[2];
  assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
  close(ends[0]);
  assert_string_equal(log_of(RUN_WITH((Setting){.out = ends[1]}, "problems"), 130), "");
  close(ends[1]);
}

TEST(problems_lists_the_bundle_or_a_set) {
  assert_contains(output_of(RUN("problems"), 0), "softmax");
  const cJSON *list = json_of(RUN("problems", PROBLEMS, "--json"), 0);
  assert_int_equal(cJSON_GetArraySize(list), 2);
  assert_string_equal(json_string(list->child, "name", ""), "affine");
  assert_int_equal(json_integer(list->child, "seeds", 0), 1);
}

TEST(json_is_exact_in_a_pipe_and_harmless_on_a_terminal) {
  const char *folder = new_path("left\xC2\x9Bright");
  test_write(folder, "problem.json", test_read(AFFINE "/problem.json"));
  test_write(folder, "reference.cu", test_read(AFFINE "/reference.cu"));
  assert_contains(output_of(RUN("problems", folder, "--json"), 0), path_name(folder));
  Terminal terminal = terminal_open(80, 24);
  output_of(RUN_WITH((Setting){.out = terminal.device}, "problems", folder, "--json"), 0);
  assert_contains(terminal_read(terminal), "\"left?right\"");
}

// What bash offers for the last word of `line`.
static const char *completions(const char *script, const char *line) {
  const char *probe =
      text_format(test_arena,
                  "%s\nCOMP_WORDS=(kernelite %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                  "_kernelite; echo -n \"${COMPREPLY[*]}\"",
                  script, line);
  return output_of(process_finish(process_start((Setting){0}, WORDS("bash", "-c", probe))), 0);
}

TEST(bash_completes_commands_options_and_values) {
  const char *script = output_of(RUN("completion", "bash"), 0);
  assert_string_equal(completions(script, "opt"), "optimize");
  assert_string_equal(completions(script, "optimize --budget 3 --json transp"), "transpose");
  assert_string_equal(completions(script, "optimize sgemm --max-c"), "--max-cost");
  assert_string_equal(completions(script, "report --format = h"), "html");
  assert_string_equal(completions(script, "eval p a.cu tests/cmd/kernels/go"), KERNEL("good"));
  assert_string_equal(completions(script, "optimize --budget ''"), "");
  assert_contains(completions(script, "optimize tests/cmd/modules/2_"), "2_Scaled_Sigmoid.py");
  assert_string_equal(completions(script, "export r --out tests/cmd/kernels/go"), KERNEL("good"));
}
