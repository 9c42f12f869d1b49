#include "cmd/export/trajectories.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/ledger.h"
#include "search/batch/manifest.h"
#include "search/training/trajectory.h"

typedef struct {
  const Templates *templates;
  Steps steps;
  FileDraft *draft;
  size_t examples;
} ExampleFile;

static bool put_example(void *context, const cJSON *example, Error *err) {
  ExampleFile *output = context;
  Arena arena = {0};
  const char *line = text_format(&arena, "%s\n", json_print(&arena, example));
  bool ok = interrupt_check(err) && draft_write(output->draft, str_of(line), err);
  arena_free(&arena);
  output->examples++;
  return ok;
}

static bool put_run(ExampleFile *output, const char *folder, Error *err) {
  History *history = history_open(folder, err);
  bool ok = history && trajectory_examples(history, output->templates, output->steps, put_example,
                                           output, err);
  history_close(history);
  return ok;
}

// A batch stands for those of its runs that have begun.
static bool find_runs(Texts *out, Arena *arena, const char *folder, Error *err) {
  if (!store_is_batch(folder)) {
    PUSH(arena, *out, folder);
    return store_exists(folder) || FAIL(err, ERROR_INPUT, "%s holds no run and no batch", folder);
  }
  Manifests manifests;
  if (!manifests_read(&manifests, arena, folder, err)) return false;
  for (size_t i = 0; i < manifests.items[0].problems.count; i++) {
    const char *run = path_join(arena, folder, manifests.items[0].problems.items[i].name);
    if (store_exists(run)) PUSH(arena, *out, run);
  }
  return true;
}

static const char *choose_path(Invocation *invocation, const char *out, Steps steps) {
  if (out && !folder_exists(out) && *path_name(out)) return out;
  if (!out)
    out = path_join(invocation->arena, invocation->args.operands.items[0], "export/trajectories");
  return path_join(invocation->arena, out,
                   text_format(invocation->arena, "%s.jsonl", steps_names[steps]));
}

static Steps chosen_steps(const char *name) {
  for (Steps steps = 0; name && steps < STEPS_COUNT; steps++)
    if (text_equal(name, steps_names[steps])) return steps;
  return STEPS_ALL;
}

static bool open_output(ExampleFile *output, Invocation *invocation, const char *path, Error *err) {
  if (!ledger_may_replace(path_folder(invocation->arena, path), path_name(path), str_of("")))
    return FAIL(err, ERROR_INPUT,
                "%s is not as an export left it; move it away, or choose another --out", path);
  return interrupt_catch(err) && invocation_prepare_output(invocation, path, err) &&
         (output->templates = templates_load(invocation->arena, NULL, err)) &&
         (output->draft = draft_begin(invocation->arena, path, err));
}

bool export_trajectories(Invocation *invocation, const char *out, const char *steps, Error *err) {
  static const char *const wants[STEPS_COUNT] = {
      [STEPS_ALL] = "no model's reply was judged",
      [STEPS_IMPROVED] = "no model's reply did better than the kernel that it started from",
      [STEPS_PAIRS] =
          "no reply did better than another from the same kernel; --samples makes many"};
  Texts operands = invocation->args.operands, runs = {0};
  if (operands.count > 1)
    return FAIL(err, ERROR_INPUT, "trajectories are of a whole run, so they take no ID");
  ExampleFile output = {.steps = chosen_steps(steps)};
  const char *path = choose_path(invocation, out, output.steps);
  if (!find_runs(&runs, invocation->arena, operands.items[0], err) ||
      !open_output(&output, invocation, path, err))
    return false;
  EACH_VALUE (run, runs)
    if (!put_run(&output, run, err)) return false;
  if (!draft_finish(output.draft, err) ||
      !ledger_record(path_folder(invocation->arena, path), path_name(path), err))
    return false;
  console_print(&invocation->log, PLAIN, "Wrote %s to %s\n",
                unit_plural(invocation->arena, output.examples, "example", "examples"), path);
  if (!output.examples)
    console_print(&invocation->log, YELLOW, "In %s, %s.\n", operands.items[0], wants[output.steps]);
  return true;
}
