#include "eval/judge/judge.h"

#include <math.h>
#include <stdlib.h>

#include "eval/judge/context.h"

struct Judge {
  JudgeConfig config;
  Arena arena;
  Toolchain tools;
  int cores; // of the current job
  Subjects subjects;
};

typedef bool (*HearingStep)(JudgeContext *, Error *);

static bool open_subject(JudgeContext *h, Error *err) {
  h->subject = subjects_find(&h->judge->subjects, h->job, h->config, h->judge->tools, err);
  return h->subject;
}

static bool parse_directives(JudgeContext *h, Error *err) {
  const Problem *problem = h->subject ? h->subject->problem : h->job->problem;
  return program_parse(&h->compiled, &h->finding, &h->arena, h->job->kernel, problem, err);
}

static bool compile_source(JudgeContext *h, Error *err) {
  const JudgeConfig *config = h->config;
  return program_compile(&h->compiled, &h->finding, &h->arena, &config->device->info.chip,
                         config->compiler, err);
}

static bool screen_ptx(JudgeContext *h, Error *err) {
  (void)err;
  Arena *arena = h->trial.arena;
  h->out->fingerprint = executable_fingerprint(arena, &h->compiled.executable);
  const Binary *binary = &h->compiled.executable.modules.items[0];
  for (size_t i = 0; i < binary->entries.count; i++) {
    const Entry *entry = &binary->entries.items[i];
    PUSH(arena, h->out->resources,
         (Resources){text_copy(arena, entry->name), entry->registers, entry->shared_bytes,
                     entry->spill_bytes});
  }
  inspect_program(&h->traits, &h->finding, &h->out->warnings, arena, &h->compiled);
  return true;
}

static bool screen_on_simulator(JudgeContext *h, Error *err) {
  const JudgeConfig *config = h->config;
  if (h->subject->unscreened && !config->no_screen)
    context_warn(h, text_copy(h->trial.arena, h->subject->unscreened));
  if (!h->subject->screen) return true;
  Finding finding = {0};
  if (!program_load(&h->simulated, &finding, &h->arena, &h->compiled, config->simulator, err))
    return false;
  KernelRun trial = context_on_simulator(h, &finding);
  if (!config->no_screen && !kernel_run_check_standard(&trial, err)) return false;
  if (finding.verdict == VERDICT_OK) return true;
  h->simulated.kernel = NULL;
  if (config->no_screen) return true;
  if (finding.verdict != VERDICT_UNSUPPORTED)
    h->finding = finding;
  else
    context_warn(h, text_format(h->trial.arena, "it was not screened on the simulator: %s",
                                finding.message));
  return true;
}

static bool load(JudgeContext *h, Error *err) {
  h->trial.oracle = h->subject->oracle;
  h->trial.program = &h->loaded;
  return program_load(&h->loaded, &h->finding, &h->arena, &h->compiled, h->config->device, err);
}

static bool check_small_shapes(JudgeContext *h, Error *err) {
  return kernel_run_check_standard(&h->trial, err) && kernel_run_check_drawn(&h->trial, err);
}

static bool check_listed_shapes(JudgeContext *h, Error *err) {
  return kernel_run_check_listed(&h->trial, err);
}

// One that is rejected, now or while it is timed, just gets no time.
static bool load_rival(JudgeContext *h, Error *err) {
  const JudgeConfig *config = h->config;
  if (!h->job->rival || !config->device->info.measured) return true;
  Program compiled;
  Finding *finding = &h->rival.finding;
  KernelRun *trial = &h->rival.trial;
  *trial = (KernelRun){&h->arena, h->trial.oracle,          &h->rival.loaded,
                       finding,   NEW(&h->arena, Texts, 1), .rng = h->trial.rng};
  h->trial.rival = trial;
  Source source = {"rival.cu", h->job->rival};
  return program_parse(&compiled, finding, &h->arena, source, h->subject->problem, err) &&
         program_compile(&compiled, finding, &h->arena, &config->device->info.chip,
                         config->compiler, err) &&
         (!kernel_run_is_open(trial) ||
          program_load(&h->rival.loaded, finding, &h->arena, &compiled, config->device, err));
}

static bool check_timed_shapes(JudgeContext *h, Error *err) {
  return kernel_run_check_timed(&h->trial, err);
}

// The cheapest come first, so that a bad kernel costs little.
static const HearingStep *const steps_of[] = {
    [JOB_JUDGE] =
        (const HearingStep[]){open_subject, parse_directives, compile_source, screen_ptx,
                              screen_on_simulator, load, check_small_shapes, check_listed_shapes,
                              load_rival, figures_time, check_timed_shapes, figures_compare,
                              figures_describe, figures_profile, NULL},
    [JOB_COMPILE] = (const HearingStep[]){parse_directives, compile_source, screen_ptx, NULL},
    [JOB_ESTIMATE] =
        (const HearingStep[]){open_subject, parse_directives, compile_source, screen_ptx, load,
                              figures_time, figures_compare, figures_profile, NULL},
};

static void reject(Evaluation *out, Arena *arena, const Finding *finding) {
  out->verdict = finding->verdict;
  out->message = text_copy(arena, finding->message);
  out->warnings.count = out->workloads.count = out->hot_lines.count = 0;
  out->time_us = out->baseline_us = out->speedup = out->sol_us = out->sol_score = NAN;
  out->noise = 0;
}

bool judge_job(Evaluation *out, Attachments *dump, Arena *arena, Judge *judge, const Job *job,
               Error *err) {
  *out = evaluation_begin(job->kernel.name, &judge->config.device->info);
  *dump = (Attachments){0};
  judge->cores = MAX(job->cores, 1);
  JudgeContext h = {.judge = judge, .config = &judge->config, .job = job, .out = out};
  h.trial = (KernelRun){arena, .finding = &h.finding, .warnings = &out->warnings,
                        .dump = job->dump ? dump : NULL,
                        .rng = {job->seed ^ hash_u64(str_of(job->kernel.text))}};
  bool ok = true;
  for (const HearingStep *step = steps_of[job->kind];
       ok && *step && h.finding.verdict == VERDICT_OK; step++)
    ok = (*step)(&h, err);
  if (h.finding.verdict != VERDICT_OK) reject(out, arena, &h.finding);
  if (h.subject) subject_rest(h.subject);
  arena_free(&h.arena);
  return ok;
}

Judge *judge_open(const JudgeConfig *config) {
  Judge *judge = must_allocate(calloc(1, sizeof *judge));
  judge->config = *config;
  judge->tools =
      (Toolchain){config->compiler, interpreter_open(&judge->arena, config->python, config->device),
                  &judge->cores};
  return judge;
}

void judge_close(Judge *judge) {
  subjects_close(&judge->subjects);
  arena_free(&judge->arena);
  free(judge);
}
