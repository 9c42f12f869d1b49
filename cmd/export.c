// kernelite export: a run's kernel, in a form that other tools take.
#include <string.h>

#include "base/file.h"
#include "cmd/cli/command.h"
#include "cmd/export/export.h"
#include "cmd/export/save.h"
#include "cmd/export/trajectories.h"
#include "cmd/report/recap.h"
#include "cmd/show.h"
#include "cmd/terminal/print.h"
#include "search/batch/manifest.h"
#include "search/training/trajectory.h"

typedef struct {
  const char *to, *out, *steps;
} ExportArgs;

typedef struct {
  const char *name;
  const Form *form; // NULL for trajectories, which hold no kernel
} Target;

static const Target targets[] = {
    {"cuda", .form = &cuda_form},
    {"torch", .form = &torch_form},
    {"kernelbench", .form = &kernelbench_form},
    {"sol", .form = &sol_form},
    {"trajectories", .form = NULL},
};

// In the order of `targets`.
static const char *const target_names[] = {"cuda", "torch",        "kernelbench",
                                           "sol",  "trajectories", NULL};
_Static_assert(COUNT(target_names) == COUNT(targets) + 1, "a name for each target");

typedef struct {
  const char *folder;
  const char *stem; // of the main file; NULL for the problem's name
} Destination;

static bool read_winner(Winner *out, Arena *arena, const History *history,
                        const Candidate *candidate, Error *err) {
  if (!candidate_works(candidate))
    return FAIL(err, ERROR_INPUT, "candidate %d of %s was not accepted: it is %s", candidate->id,
                history->folder, recap_verdict(candidate));
  *out = (Winner){
      .problem = history->problem,
      .source = {text_format(arena, "candidate %d of %s", candidate->id, history->folder),
                 history_source(arena, history, candidate, err)},
      .chip = history->device.chip,
      .run = path_real_name(arena, history->folder),
      .id = candidate->id,
  };
  return out->source.text && history_evaluation(&out->evaluation, arena, history, candidate, err);
}

static bool export_candidate(Invocation *invocation, Arena *arena, const Form *form,
                             const History *history, const Candidate *candidate, Destination to,
                             Error *err) {
  Winner winner;
  Attachments files;
  if (!read_winner(&winner, arena, history, candidate, err) ||
      !export_make(&files, arena, form, &winner, to.stem, err) ||
      !export_save(files, to.folder, err))
    return false;
  console_print(&invocation->log, PLAIN, "%s #%d: ", winner.problem->name, winner.id);
  print_figures(&invocation->log, &winner.evaluation);
  console_flush_quietly(&invocation->log);
  console_print(&invocation->out, PLAIN, "%s\n",
                form->suffix ? path_join(arena, to.folder, files.items[0].name) : to.folder);
  return console_flush(&invocation->out, err);
}

static void note_missing(Invocation *invocation, const char *run) {
  console_print(&invocation->log, YELLOW, "%s has no accepted kernel to export.\n", run);
  invocation->rejected = true;
}

static bool export_run(Invocation *invocation, const Form *form, const char *run, const char *id,
                       Destination to, Error *err) {
  Arena arena = {0};
  const History *history = show_open_run(&arena, run, err);
  bool ok = history != NULL;
  if (ok && text_equal(id, "best") && !history->population.best) {
    note_missing(invocation, run);
  } else if (ok) {
    const Candidate *candidate = show_find_candidate(history, id, err);
    ok = candidate && export_candidate(invocation, &arena, form, history, candidate, to, err);
  }
  arena_free(&arena);
  return ok;
}

// A run that cannot be exported does not stop the others.
static bool export_batch(Invocation *invocation, const Form *form, const char *batch,
                         const char *out, Error *err) {
  Manifests manifests;
  if (!manifests_read(&manifests, invocation->arena, batch, err)) return false;
  Manifest manifest = manifests.items[0]; // a shard's lists the whole set too
  size_t failures = 0;
  for (size_t i = 0; i < manifest.problems.count; i++) {
    const char *name = manifest.problems.items[i].name,
               *run = path_join(invocation->arena, batch, name);
    Destination to = form->lone ? (Destination){out, name}
                                : (Destination){path_join(invocation->arena, out, name), NULL};
    if (!store_exists(run)) {
      note_missing(invocation, run);
    } else if (!export_run(invocation, form, run, "best", to, err)) {
      if (err->kind != ERROR_INPUT) return false;
      console_print(&invocation->log, RED, "%s: %s\n", name, err->message);
      failures++;
    }
  }
  return !failures || FAIL(err, ERROR_INPUT, "%zu of %zu runs could not be exported", failures,
                           manifest.problems.count);
}

static Destination destination_of(Arena *arena, const Form *form, const char *out) {
  const char *name = path_name(out);
  if (!form->suffix || !text_ends_with(name, form->suffix) || text_equal(name, form->suffix))
    return (Destination){out, NULL};
  return (Destination){name == out ? "." : str_copy(arena, str_between(out, name)),
                       str_copy(arena, (Str){name, strlen(name) - strlen(form->suffix)})};
}

static bool export_kernels(Invocation *invocation, const Target *target, Error *err) {
  const ExportArgs *own = invocation->own;
  if (own->steps) return FAIL(err, ERROR_INPUT, "--steps goes with --to trajectories");
  Texts operands = invocation->args.operands;
  const char *folder = operands.items[0], *id = operands.count > 1 ? operands.items[1] : "best";
  const char *out = own->out;
  if (!out)
    out =
        path_join(invocation->arena, folder, path_join(invocation->arena, "export", target->name));
  Destination to = destination_of(invocation->arena, target->form, out);
  if (!manifest_exists(folder)) return export_run(invocation, target->form, folder, id, to, err);
  if (operands.count > 1 || to.stem)
    return FAIL(err, ERROR_INPUT, "%s is a batch, so it takes no ID, and --out is a folder",
                folder);
  return export_batch(invocation, target->form, folder, out, err);
}

static bool export(Invocation *invocation, Error *err) {
  const ExportArgs *own = invocation->own;
  Texts names = {0};
  for (const Target *target = targets; target < targets + COUNT(targets); target++) {
    if (own->to && text_equal(own->to, target->name))
      return target->form ? export_kernels(invocation, target, err)
                          : export_trajectories(invocation, own->out, own->steps, err);
    PUSH(invocation->arena, names, target->name);
  }
  return FAIL(err, ERROR_INPUT, "export needs --to, with one of %s",
              texts_join(invocation->arena, names, ", "));
}

static const Option options[] = {
    {"to", "TARGET", OPTION_TEXT, OWN(ExportArgs, to), .choices = target_names,
     .help = "What to write."},
    {"out", "PATH", OPTION_TEXT, OWN(ExportArgs, out),
     .help = "A folder, or the main file's name; by default DIR/export/TARGET."},
    {"steps", "WHICH", OPTION_TEXT, OWN(ExportArgs, steps), .choices = steps_names,
     .help = "For trajectories: every reply, which is the default; those that improved on their "
             "kernel; or pairs of a better and a worse one."},
    {0},
};

const Command export_command = {
    .name = "export",
    .operands = {"DIR", "[ID]"},
    .summary = "Take a run's kernel to CUDA, PyTorch or a benchmark",
    .description = "Writes a run's best kernel, or the candidate ID, with a host launcher; of a "
                   "batch, every run's. Or writes the models' replies, to train on. It needs no "
                   "GPU and no Python, and overwrites nothing but "
                   "what an earlier export left.",
    .groups = {{"Options", options}},
    .examples = {{"export runs/softmax --to torch", "A package for pip, with a PyTorch operator."},
                 {"export runs/softmax 12 --to cuda --out src/softmax.cu",
                  "Candidate 12, and a program that checks and times it."},
                 {"export runs/l2 --to kernelbench", "A ModelNew file for each problem."},
                 {"export runs/l2 --to trajectories --steps pairs",
                  "Preference pairs, as JSON Lines."}},
    .own_size = sizeof(ExportArgs),
    .run = export,
};
