#include "search/loop/run.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "search/loop/run_parts.h"

enum { MAX_JUDGE_FAILURES = 4 };
static const double TICK_SECONDS = 0.2;

void *errand_begin(Run *run, ErrandKind kind, size_t size, Waiter waiter) {
  Arena arena = {0};
  Errand *errand = arena_alloc(&arena, 1, size);
  *errand = (Errand){.waiter = waiter, .run = run, .kind = kind, .arena = arena};
  Errand **link = &run->errands[kind];
  while (*link) link = &(*link)->next;
  return *link = errand;
}

void errand_end(Errand *errand) {
  Errand **link = &errand->run->errands[errand->kind];
  while (*link != errand) link = &(*link)->next;
  *link = errand->next;
  arena_free(&errand->arena);
}

int errand_count(const Run *run, ErrandKind kind) {
  int count = 0;
  for (const Errand *errand = run->errands[kind]; errand; errand = errand->next) count++;
  return count;
}

bool run_fail(Run *run, const Error *err) {
  if (!run->failed) run->error = *err;
  run->failed = true;
  run->draining = false;
  return false;
}

static void notify(const Run *run, Progress progress) {
  if (run->observer.notify) run->observer.notify(run->observer.context, run, &progress);
}

void run_notice(const Run *run, const char *format, ...) {
  Arena arena = {0};
  Buffer text = {.arena = &arena};
  va_list args;
  va_start(args, format);
  buffer_vprintf(&text, format, args);
  va_end(args);
  notify(run, (Progress){.kind = PROGRESS_NOTICE, .text = buffer_text(&text)});
  arena_free(&arena);
}

bool run_is_serial(const Run *run) {
  return config_jobs(&run->config) == 1;
}

// Holding jobs back until a runner is free lets the most urgent go first.
bool run_has_free_runner(const Run *run) {
  int jobs = run->config.jobs ? run->config.jobs : MAX_JOBS;
  return run->jobs_out < MIN(jobs, run->services->capacity);
}

void run_submit(Errand *errand, Job job, const Candidate *named_as, bool fresh) {
  Run *run = errand->run;
  bool is_file = !named_as->by_model && text_ends_with(named_as->author, ".cu");
  job.problem = run->problem;
  job.kernel.name = is_file ? path_name(named_as->author) : KERNEL_NAME;
  run->jobs_out++;
  run->services->ops->judge(run->services, &job, fresh, &errand->waiter);
}

// Speedups and shares of the speed of light cannot be ranked together.
static bool check_baseline(const History *history, const Evaluation *evaluation, Error *err) {
  bool had = history_has_baseline(history), has = evaluation->baseline != BASELINE_NONE;
  if (!history->best || !evaluation->workloads.count || had == has) return true;
  return FAIL(err, ERROR_INPUT,
              "the run in %s began %s a time for its baseline, and now has %s: choose another "
              "--out, and add `--from %s` to start from its kernels",
              history->folder, had ? "with" : "without", has ? "one" : "none", history->folder);
}

bool run_job_done(Run *run, const JobResult *result) {
  run->jobs_out--;
  run->judge_failures = result->failed ? run->judge_failures + 1 : 0;
  if (result->failed &&
      (result->error.kind != ERROR_ENVIRONMENT || run->judge_failures >= MAX_JUDGE_FAILURES))
    run_fail(run, &result->error);
  if (result->failed) return false;
  Error err;
  if (check_baseline(run->history, &result->evaluation, &err)) return true;
  run_fail(run, &err);
  return false;
}

Run *run_open(const SearchConfig *config, const Problem *problem, Services *services,
              Observer observer, Error *err) {
  if (!config_check(config, err)) return NULL;
  Arena arena = {0};
  Run *run = NEW(&arena, Run, 1);
  *run = (Run){.arena = arena,
               .config = *config,
               .problem = problem,
               .services = services,
               .observer = observer,
               .started = clock_now()};
  if (start_run(run, err)) return run;
  run_close(run);
  return NULL;
}

static void cancel_everything(Run *run) {
  ask_cancel_all(run);
  for (ErrandKind kind = 0; kind < ERRAND_KINDS; kind++)
    while (run->errands[kind]) {
      run->services->ops->cancel(run->services, &run->errands[kind]->waiter);
      errand_end(run->errands[kind]);
    }
  run->jobs_out = 0;
  tune_cancel(run);
}

static bool save_best(Run *run, Arena *arena, Error *err) {
  const Candidate *best = run->history->best;
  if (best == run->saved_best) return true;
  run->saved_best = best;
  const char *path = path_join(arena, run->config.folder, BEST_FILE);
  if (!best) return unlink(path) == 0 || FAIL_ERRNO(err, "cannot remove %s", path);
  const char *source = history_source(arena, run->history, best, err);
  return source && file_write(path, str_of(source), err);
}

// Scores shift with every verdict; the file follows at each revision, and at the end.
static bool save_guidance(Run *run, Arena *arena, Error *err) {
  const Guidebook *book = &run->history->guidebook;
  if (book->all.count < 2 || (book->all.count == run->saved_guidance && !run->finished))
    return true;
  run->saved_guidance = book->all.count;
  const char *folder = path_join(arena, run->config.folder, PROMPTS_FOLDER);
  const char *text = history_guidance(arena, run->history, guidebook_best(book), err);
  return text && folder_create(folder, err) &&
         file_write(path_join(arena, folder, "guidance.md"), str_of(text), err);
}

static bool save(Run *run) {
  Arena arena = {0};
  Error err;
  bool saved = store_flush(run->history->store, &err) && save_best(run, &arena, &err) &&
               save_guidance(run, &arena, &err);
  arena_free(&arena);
  if (!saved) return run_fail(run, &err);
  while (run->announced < run->history->judged.count)
    notify(run, (Progress){.kind = PROGRESS_VERDICT,
                           .candidate = run->history->judged.items[run->announced++]});
  return true;
}

void run_close(Run *run) {
  if (!run) return;
  if (run->history) {
    cancel_everything(run);
    run->observer.notify = NULL;
    if (!run->finished) save(run); // what arrived since the last turn
  }
  history_close(run->history);
  arena_free(&run->arena);
}

static StopReason target_reached(const Run *run) {
  const SearchConfig *config = &run->config;
  const Candidate *best = run->history->best;
  if (!best) return STOP_NONE;
  if (config->target_speedup > 0 && best->outcome.speedup >= config->target_speedup)
    return STOP_SPEEDUP;
  if (config->target_sol > 0 && best->outcome.sol_us >= config->target_sol * best->outcome.time_us)
    return STOP_SOL;
  return STOP_NONE;
}

// One turn of every stage. Returns why the run is to stop once nothing is in flight.
static StopReason turn(Run *run) {
  judge_advance(run);
  if (run->failed) return STOP_NONE;
  start_advance(run);
  StopReason reason = target_reached(run);
  if (reason) {
    tune_cancel(run);
    return reason;
  }
  reason = ask_advance(run);
  tune_advance(run);
  return reason;
}

static bool is_idle(const Run *run) {
  return !run->errands[ERRAND_ASK] && !judge_waiting(run) && !run->tuning;
}

// Returns why the run stops now, if it does.
static StopReason work(Run *run) {
  StopReason reason;
  size_t events;
  do {
    events = run->history->memory->events;
    reason = turn(run);
  } while (events != run->history->memory->events && (!run->failed || run->draining));
  if (!is_idle(run)) return STOP_NONE;
  run->draining = false;
  if (reason && run->set_aside.kind && !run->history->best) run_fail(run, &run->set_aside);
  return run->failed ? STOP_NONE : reason;
}

bool run_advance(Run *run, Error *err) {
  if (run->finished) return true;
  bool out_of_time = clock_now() >= run_deadline(run);
  if (out_of_time) run->draining = false;
  if (run->draining) ask_cancel_all(run), tune_cancel(run);

  if (save(run) && (!run->failed || run->draining)) {
    StopReason reason = out_of_time ? STOP_TIME : work(run);
    run->finished = reason != STOP_NONE;
    if (run->finished) ask_cancel_all(run), journal_stop(run->history, reason);
    save(run);
  }
  bool failed = run->failed && !run->draining;
  if (failed || run->finished) cancel_everything(run);
  if (failed) *err = run->error;
  return !failed;
}

bool run_finished(const Run *run) {
  return run->finished;
}

double run_deadline(const Run *run) {
  return run->started + run->config.max_time;
}

bool run_to_end(Run *run, Error *err) {
  Services *services = run->services;
  while (run_advance(run, err)) {
    notify(run, (Progress){.kind = PROGRESS_TICK});
    if (run->finished) return true;
    if (!services->ops->wait(services, fmin(run_deadline(run), clock_now() + TICK_SECONDS), err)) {
      ask_cancel_all(run);
      save(run);
      return false;
    }
  }
  return false;
}

const History *run_history(const Run *run) {
  return run->history;
}

RunStatus run_status(const Run *run) {
  RunStatus status = {.budget = config_budget(&run->config),
                      .asking = errand_count(run, ERRAND_ASK),
                      .judging = run->finished ? 0 : judge_waiting(run),
                      .seconds = clock_now() - run->started};
  tune_status(&status, run);
  return status;
}
