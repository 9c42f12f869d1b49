#include "search/loop/outputs.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"
#include "search/store/output.h"

static bool is_accepted_kernel(const void *context, Str content) {
  const Candidates *judged = &((const History *)context)->judged;
  StoreKey key = store_key_of(content);
  for (size_t i = 0; i < judged->count; i++)
    if (outcome_beats(&judged->items[i]->last_pass, NULL) &&
        text_equal(judged->items[i]->texts.source.hex, key.hex))
      return true;
  return false;
}

// Later guidance from the templates may be this very file, edited and given back with --prompts.
static bool is_evolved_guidance(const void *context, Str content) {
  const Guidebook *book = &((const History *)context)->population.guidebook;
  StoreKey key = store_key_of(content);
  for (size_t i = 0; i < book->all.count; i++)
    if ((i == 0 || !book->all.items[i]->is_base) && text_equal(book->all.items[i]->key, key.hex))
      return true;
  return false;
}

static bool write_output(Run *run, Arena *arena, const char *name, const char *text,
                         OutputTest *is_ours, Error *err) {
  const char *notice;
  bool ok = output_write(&notice, arena, path_join(arena, run->config.folder, name), text, is_ours,
                         run->history, err);
  if (notice) run_notice(run, "%s", notice);
  return ok;
}

static bool save_best(Run *run, Arena *arena, Error *err) {
  const Candidate *best = run->history->population.best;
  if (run->has_saved_best && best == run->saved_best && !run->finished) return true;
  run->saved_best = best;
  run->has_saved_best = true;
  const char *source = best ? history_source(arena, run->history, best, err) : NULL;
  return (!best || source) && write_output(run, arena, BEST_FILE, source, is_accepted_kernel, err);
}

// Scores shift with every verdict; the file follows at each revision, and at the end.
static bool save_guidance(Run *run, Arena *arena, Error *err) {
  const Guidebook *book = &run->history->population.guidebook;
  if (book->all.count < 2 || (book->all.count == run->saved_guidance && !run->finished))
    return true;
  run->saved_guidance = book->all.count;
  const char *text = history_guidance(arena, run->history, guidebook_best(book), err);
  return text && folder_create(path_join(arena, run->config.folder, PROMPTS_FOLDER), err) &&
         write_output(run, arena, PROMPTS_FOLDER "/guidance.md", text, is_evolved_guidance, err);
}

bool outputs_save(Run *run, Error *err) {
  SCOPED Arena arena = {0};
  return save_best(run, &arena, err) && save_guidance(run, &arena, err);
}

void outputs_sweep(const Run *run) {
  SCOPED Arena arena = {0};
  Texts names;
  Error ignored;
  folder_list(&names, &arena, run->config.folder, &ignored);
  EACH_VALUE (name, names)
    if (fnmatch("@(best.cu|report.html).+([0-9]).partial", name, FNM_EXTMATCH) == 0)
      unlink(path_join(&arena, run->config.folder, name));
}
