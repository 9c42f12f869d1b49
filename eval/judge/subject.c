#include "eval/judge/subject.h"

#include "eval/judge/gemm.h"
#include "eval/judge/resident.h"
#include "eval/judge/vet.h"

// A trial of one of the problem's own kernels.
typedef struct {
  Arena arena;
  Finding finding;
  Texts warnings;
  KernelRun trial;
} Rehearsal;

static KernelRun *rehearse(Rehearsal *r, Oracle *oracle, const Program *program) {
  *r = (Rehearsal){0};
  r->trial =
      (KernelRun){&r->arena, oracle, program, &r->finding, &r->warnings, .rng = {oracle->seed}};
  return &r->trial;
}

static bool end_rehearsal(Rehearsal *r, bool ok, Error *err) {
  Oracle *oracle = r->trial.oracle;
  bool is_reference = r->trial.program->source.text == oracle->problem->reference.text;
  if (ok && !kernel_run_is_open(&r->trial))
    oracle_blame(err, oracle, is_reference ? "reference" : "baseline", &r->finding, NULL);
  arena_free(&r->arena);
  return ok && r->finding.verdict == VERDICT_OK;
}

// It has no blocks to sample, and no element that it could leave unwritten.
static bool check_script(KernelRun *trial, Error *err) {
  const Oracle *oracle = trial->oracle;
  if (trial->program->source.text == oracle->reference.source.text) return true;
  RunResult run;
  for (size_t i = 0; i < oracle->checks.count; i++)
    if (!kernel_run_check(&run, trial, oracle->checks.items[i], RUN_CHECK, err)) return false;
  return true;
}

// Without a baseline of its own this is the reference against itself, under another poison, which
// shows an element that it never writes.
static bool check_baseline(Oracle *oracle, Error *err) {
  Rehearsal r;
  KernelRun *trial = rehearse(&r, oracle, &oracle->baseline);
  return end_rehearsal(
      &r, (trial->program->script ? check_script : kernel_run_check_standard)(trial, err), err);
}

bool subject_time_baseline(Subject *subject, Error *err) {
  if (subject->baseline_us) return true;
  const Problem *problem = subject->problem;
  double *times = NEW(&subject->arena, double, problem->workloads.count);
  subject->cublas_us = NEW(&subject->arena, double, problem->workloads.count);
  Rehearsal r;
  KernelRun *trial = rehearse(&r, subject->oracle, &subject->oracle->baseline);
  Timing *timings = NULL;
  bool ok = trial->program->script || kernel_run_time_all(&timings, trial, false, err);
  for (size_t i = 0; ok && kernel_run_is_open(trial) && i < problem->workloads.count; i++) {
    times[i] = timings ? timings[i].run.time_us : 0;
    ok = gemm_time(&subject->cublas_us[i], subject->oracle, &problem->workloads.items[i], err);
  }
  if (!end_rehearsal(&r, ok, err) ||
      !torch_times(&subject->torch, &subject->warnings, &subject->arena, subject->oracle, err))
    return false;
  subject->baseline_us = times;
  return true;
}

// What only the simulator cannot do does not stop a GPU.
static bool open_screen(Subject *subject, const JudgeConfig *config, Toolchain tools, Error *err) {
  Verdict verdict;
  subject->screen =
      oracle_open(&verdict, subject->problem, config->simulator, tools, subject->seed, err);
  if (subject->screen) return true;
  subject->unscreened =
      text_format(&subject->arena, "it was not screened on the simulator: %s", err->message);
  return verdict == VERDICT_UNSUPPORTED || (config->no_screen && err->kind == ERROR_INPUT);
}

static bool prepare(Subject *subject, const Problem *problem, const JudgeConfig *config,
                    Toolchain tools, Error *err) {
  Arena scratch = {0};
  cJSON *copy = json_new_object(&scratch);
  problem_to_json(copy, problem);
  subject->problem = problem_from_json(&subject->arena, copy, err);
  arena_free(&scratch);
  if (!subject->problem || (config->simulator && !open_screen(subject, config, tools, err)))
    return false;
  Verdict verdict;
  subject->oracle =
      oracle_open(&verdict, subject->problem, config->device, tools, subject->seed, err);
  if (subject->oracle) subject->oracle->warm_cache = config->warm_cache;
  return subject->oracle && check_baseline(subject->oracle, err) &&
         vet_problem(subject->oracle, err);
}

static void subject_close(Subject *subject) {
  if (!subject) return;
  oracle_close(subject->oracle);
  oracle_close(subject->screen);
  arena_free(&subject->arena);
}

static Subject *subject_open(const Problem *problem, uint64_t seed, const JudgeConfig *config,
                             Toolchain tools, Error *err) {
  Arena arena = {0};
  Subject *subject = NEW(&arena, Subject, 1);
  *subject = (Subject){arena, .seed = seed};
  if (prepare(subject, problem, config, tools, err)) return subject;
  subject_close(subject);
  return NULL;
}

void subject_rest(Subject *subject) {
  device_tensors_clear(&subject->oracle->stage);
  if (subject->screen) device_tensors_clear(&subject->screen->stage);
}

static bool is_for(const Subject *subject, const Job *job) {
  return subject->seed == job->seed &&
         text_equal(subject->problem->digest.hex, job->problem->digest.hex) &&
         text_equal(subject->problem->folder, job->problem->folder);
}

Subject *subjects_find(Subjects *subjects, const Job *job, const JudgeConfig *config,
                       Toolchain tools, Error *err) {
  Subject **kept = subjects->kept;
  if (kept[0] && !is_for(kept[0], job)) resident_evict(kept[0]->oracle, NULL);
  size_t at = 0;
  while (at < KEPT_SUBJECTS - 1 && kept[at] && !is_for(kept[at], job)) at++;
  if (!kept[at] || !is_for(kept[at], job)) {
    subject_close(kept[at]);
    kept[at] = subject_open(job->problem, job->seed, config, tools, err);
  }
  Subject *found = kept[at];
  if (!found) return NULL;
  for (; at; at--) kept[at] = kept[at - 1];
  return kept[0] = found;
}

void subjects_close(Subjects *subjects) {
  for (size_t i = 0; i < KEPT_SUBJECTS; i++) subject_close(subjects->kept[i]);
}
