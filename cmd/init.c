// kernelite init: starts a new problem.
#include <string.h>

#include "base/file.h"
#include "cmd/cli/command.h"
#include "cmd/init/scaffold.h"
#include "cmd/terminal/print.h"
#include "eval/plan/kernel.h"

typedef struct {
  const char *from;
} InitArgs;

static const char *choose_folder(Invocation *invocation, Error *err) {
  const InitArgs *own = invocation->own;
  if (invocation->args.operands.count) return invocation->args.operands.items[0];
  const char *name = own->from ? path_name(own->from) : "";
  size_t stem = strcspn(name, ".");
  if (stem) return str_copy(invocation->arena, (Str){name, stem});
  return FAIL_NULL(err, ERROR_INPUT,
                   "`init` needs a NAME for the problem's folder, or --from KERNEL.cu");
}

static bool choose_files(Sources *out, Invocation *invocation, Error *err) {
  const InitArgs *own = invocation->own;
  const char *path = own->from;
  *out = scaffold_starter(invocation->arena);
  if (!path) return true;
  const char *text = file_read_text(invocation->arena, path, KERNEL_MAX_BYTES, err);
  return text && scaffold_from_kernel(out, invocation->arena, (Source){path, text}, err);
}

static bool check_free(Arena *arena, const char *folder, Sources files, Error *err) {
  if (file_exists(folder) && !folder_exists(folder))
    return FAIL(err, ERROR_INPUT, "%s is a file; choose another name", folder);
  EACH (file, files) {
    const char *path = path_join(arena, folder, file->name);
    if (file_exists(path))
      return FAIL(err, ERROR_INPUT, "%s exists already; choose another name", path);
  }
  return true;
}

static void print_next_steps(Invocation *invocation, const char *folder) {
  const InitArgs *own = invocation->own;
  Arena *arena = invocation->arena;
  console_print(&invocation->out, PLAIN, "\n");
  console_wrap(&invocation->out, PLAIN,
               own->from
                   ? "The shapes and scalars in problem.json are guesses, and so is a @launch line "
                     "that reference.cu did not have. Correct them, and then:"
                   : "It runs as it is. Make problem.json, the reference and the seed your own, "
                     "and then:",
               0);
  console_print(
      &invocation->out, CYAN, "  kernelite eval %s %s\n  kernelite optimize %s --model MODEL\n",
      print_quoted(arena, folder), print_quoted(arena, path_join(arena, folder, "reference.cu")),
      print_quoted(arena, folder));
}

static bool init(Invocation *invocation, Error *err) {
  Sources files;
  const char *folder = choose_folder(invocation, err);
  if (!folder || !choose_files(&files, invocation, err) ||
      !check_free(invocation->arena, folder, files, err))
    return false;
  EACH (file, files) {
    const char *path = path_join(invocation->arena, folder, file->name);
    if (!invocation_prepare_output(invocation, path, err) ||
        !file_write(path, str_of(file->text), err))
      return false;
    console_print(&invocation->out, PLAIN, "Wrote %s\n", path);
  }
  print_next_steps(invocation, folder);
  return true;
}

static const Option options[] = {
    {"from", "FILE", OPTION_TEXT, OWN(InitArgs, from),
     .help = "Make this kernel the reference, and draft problem.json from its signature."},
    {0},
};

const Command init_command = {
    .name = "init",
    .operands = {"[NAME]"},
    .summary = "Start a problem of your own",
    .description = "Makes the folder NAME, with a small problem in it that already runs. With "
                   "--from it starts from your own kernel, and NAME defaults to that file's. It "
                   "overwrites nothing.",
    .groups = {{"Options", options}},
    .examples = {{"init my-problem", "Start from an example."},
                 {"init --from gelu.cu", "Make the problem gelu from a kernel that you have."}},
    .own_size = sizeof(InitArgs),
    .run = init,
};
