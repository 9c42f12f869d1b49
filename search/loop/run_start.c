// Opens a run's folder, and brings in the kernels that the search starts from.

#include "base/file.h"
#include "base/rng.h"
#include "eval/plan/kernel.h"
#include "search/loop/run_parts.h"

// What --from gives. It is read first, so that a bad name leaves no folder behind.
typedef struct {
  Sources kernels;
  Texts guidance;
} Imports;

static bool import_kernel(Imports *imports, Arena *arena, const History *earlier,
                          const Candidate *candidate, Error *err) {
  const char *name = text_format(arena, "%s#%d", earlier->folder, candidate->id);
  const char *source = history_source(arena, earlier, candidate, err);
  if (source) PUSH(arena, imports->kernels, (Source){name, source});
  return source;
}

// Within the timing noise, the best kernel need not be the elite of its cell.
static bool import_elites(Imports *imports, Arena *arena, const History *earlier, Error *err) {
  if (!earlier->best)
    return FAIL(err, ERROR_INPUT, "--from %s: that run found no kernel", earlier->folder);
  const Candidate *elites[CELL_COUNT];
  size_t count = archive_rank(elites, &earlier->archive);
  bool ok = import_kernel(imports, arena, earlier, earlier->best, err);
  for (size_t i = 0; ok && i < count; i++)
    ok = elites[i] == earlier->best || import_kernel(imports, arena, earlier, elites[i], err);
  return ok;
}

static bool import_run(Imports *imports, Arena *arena, const char *folder, Error *err) {
  History *earlier = history_open(folder, err);
  bool ok = earlier && import_elites(imports, arena, earlier, err);
  const Guidance *best = ok ? guidebook_best(&earlier->guidebook) : NULL;
  if (best && best != earlier->memory->base_guidance) {
    const char *text = history_guidance(arena, earlier, best, err);
    if (text) PUSH(arena, imports->guidance, text);
    ok = text;
  }
  history_close(earlier);
  return ok;
}

static bool read_imports(Imports *out, Arena *arena, const Texts *paths, Error *err) {
  *out = (Imports){0};
  for (size_t i = 0; i < paths->count; i++) {
    const char *path = paths->items[i];
    if (folder_exists(path)) {
      if (!import_run(out, arena, path, err)) return false;
      continue;
    }
    const char *source = file_read_text(arena, path, KERNEL_MAX_BYTES, err);
    if (!source) return false;
    PUSH(arena, out->kernels, (Source){path, source});
  }
  return true;
}

static const char *file_text(const Problem *problem, const char *name) {
  for (size_t i = 0; i < problem->files.count; i++)
    if (text_equal(problem->files.items[i].name, name)) return problem->files.items[i].text;
  return "";
}

// A file, seeds aside, that `b` lacks or has otherwise; or NULL.
static const char *changed_file(const Problem *a, const Problem *b) {
  for (size_t i = 0; i < a->files.count; i++) {
    Source file = a->files.items[i];
    if (!text_starts_with(file.name, "seeds/") && !text_equal(file.text, file_text(b, file.name)))
      return file.name;
  }
  return NULL;
}

static bool check_problem(const Run *run, Error *err) {
  const Problem *stored = run->history->problem, *given = run->problem;
  if (text_equal(stored->digest.hex, given->digest.hex)) return true;
  if (!text_equal(stored->name, given->name))
    return FAIL(err, ERROR_INPUT, "is of the problem `%s`, not `%s`", stored->name, given->name);
  const char *file = changed_file(given, stored);
  if (!file) file = changed_file(stored, given);
  return FAIL(err, ERROR_INPUT, "began before the problem's %s changed", file ? file : "data");
}

static bool check_device(const Run *run, Error *err) {
  const DeviceInfo *stored = &run->history->device, *given = &run->services->device;
  if (stored->measured == given->measured && text_equal(stored->chip.name, given->chip.name))
    return true;
  return FAIL(err, ERROR_INPUT, "was timed on the device %s (%s), not %s (%s)", stored->id,
              stored->chip.name, given->id, given->chip.name);
}

static bool check_protocol(const Run *run, Error *err) {
  bool was_sampled = run->history->settings.samples;
  if (was_sampled == (run->config.samples > 0)) return true;
  return FAIL(err, ERROR_INPUT, "was made %s --samples", was_sampled ? "with" : "without");
}

static bool check_resume(const Run *run, Error *err) {
  const char *folder = run->config.folder;
  Error why;
  if (!check_problem(run, &why) || !check_device(run, &why) || !check_protocol(run, &why))
    return FAIL(err, ERROR_INPUT,
                "the run in %s %s, so it cannot be resumed: choose another --out, and add "
                "`--from %s` to start from its kernels",
                folder, why.message, folder);
  if (run->config.seed_given && run->config.seed != run->history->seed)
    run_notice(run, "the run in %s keeps the seed that it began with", folder);
  return true;
}

// Kernels of --from keep their entries even if two files are alike; resuming adds none twice.
static void add_starter(Run *run, Origin origin, Source kernel) {
  History *history = run->history;
  StoreKey key = store_key_of(str_of(kernel.text));
  const Candidates *starters = &history->memory->starters;
  for (size_t i = 0; i < starters->count; i++) {
    const Candidate *known = starters->items[i];
    bool same_entry = !run->config.from_only || text_equal(known->author, kernel.name);
    if (same_entry && text_equal(known->texts.source.hex, key.hex)) return;
  }
  journal_kernel(history, origin, kernel.name, kernel.text, NULL);
}

static void add_beginnings(Run *run, Arena *arena, const Imports *imports) {
  const SearchConfig *config = &run->config;
  const cJSON *no_facts = json_new_object(arena);
  journal_guidance(run->history,
                   templates_render(arena, run->prompter.templates, "guidance.md", no_facts), true);
  for (size_t i = 0; i < imports->guidance.count; i++)
    journal_guidance(run->history, imports->guidance.items[i], false);

  bool seeded = !config->withhold_seeds && !config->samples && !config->from_only;
  for (size_t i = 0; seeded && i < run->problem->seeds.count; i++)
    add_starter(run, ORIGIN_SEED, run->problem->seeds.items[i]);
  for (size_t i = 0; i < imports->kernels.count; i++)
    add_starter(run, ORIGIN_IMPORT, imports->kernels.items[i]);
}

static bool open_history(Run *run, Error *err) {
  const SearchConfig *config = &run->config;
  Store *store = store_open(config->folder, STORE_WRITE, err);
  History *history = store ? journal_replay(store, config->folder, err) : NULL;
  if (!history) return false;
  run->prompter.history = run->history = history;
  run->announced = history->judged.count;
  if (!history->problem) {
    uint64_t seed = config->seed_given ? config->seed : rng_entropy();
    journal_start(history, run->problem, &run->services->device, seed);
  } else if (!check_resume(run, err)) {
    history_close(history);
    run->history = NULL;
    return false;
  }
  journal_restore_commits(history);
  journal_settings(history, config);
  ask_charge_lost_requests(run);
  return true;
}

bool start_run(Run *run, Error *err) {
  Arena arena = {0};
  Imports imports;
  run->prompter = (Prompter){.templates = templates_load(&run->arena, run->config.prompts, err),
                             .config = &run->config};
  bool ok = run->prompter.templates && read_imports(&imports, &arena, &run->config.from, err) &&
            open_history(run, err);
  if (ok) add_beginnings(run, &arena, &imports);
  arena_free(&arena);
  return ok && store_flush(run->history->store, err);
}

void start_advance(Run *run) {
  const Candidate *best = run->history->best;
  if (run->config.samples || run->config.from_only || judge_waiting_starters(run)) return;
  Source baseline = run->problem->baseline;
  if (!source_is_python(baseline) && (!best || best->outcome.speedup < 1))
    add_starter(run, ORIGIN_BASELINE, baseline);
}
