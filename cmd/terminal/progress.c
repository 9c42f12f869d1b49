#include "cmd/terminal/progress.h"

#include <math.h>

#include "base/clock.h"
#include "cmd/report/contestant.h"
#include "cmd/report/recap.h"
#include "cmd/report/run_report.h"
#include "cmd/terminal/print.h"

enum { LABEL_WIDTH = 10, BAR_WIDTH = 20, SHORT_BAR_WIDTH = 6, WIDE_WINDOW = 78 };

void progress_bar(Console *console, double done, double total, int width) {
  int filled = total > 0 ? (int)(width * fmin(done / total, 1)) : 0;
  Buffer full = {.arena = &console->arena}, empty = {.arena = &console->arena};
  for (int i = 0; i < width; i++) buffer_puts(i < filled ? &full : &empty, i < filled ? "█" : "░");
  console_print(console, CYAN, "%s", buffer_text(&full));
  console_print(console, DIM, "%s", buffer_text(&empty));
}

static void print_label(Console *log, const char *label) {
  console_print(log, DIM, "%-*s", LABEL_WIDTH, label);
}

static void print_count(Console *log, const char *label, double done, double total) {
  print_label(log, label);
  progress_bar(log, done, total, console_columns(log) < WIDE_WINDOW ? SHORT_BAR_WIDTH : BAR_WIDTH);
  console_print(log, PLAIN, " %.0f of %.0f", done, total);
}

static void print_work(Console *log, const History *history, RunStatus status) {
  if (history->settings.models.count) {
    print_count(log, "budget", (double)history->spent.replies, status.budget);
    console_print(log, PLAIN, " replies; asking %d, judging %d\n", status.asking, status.judging);
  } else if (status.judging) {
    print_label(log, "judging");
    console_print(log, PLAIN, "%s\n",
                  unit_plural(&log->arena, (size_t)status.judging, "kernel", "kernels"));
  }
  if (!status.tuning) return;
  print_count(log, "tuning", status.trials_done, status.trials);
  console_print(log, PLAIN, " trials of #%d\n", status.tuning->id);
}

// "31.8×, 12.9 µs modelled"
static void progress_time(Console *log, const History *history, Outcome outcome) {
  console_print(log, BOLD, "%s", recap_speed(&log->arena, &outcome));
  console_print(log, PLAIN, "%s, %s %s", recap_baseline(&log->arena, outcome.baseline),
                unit_format(&log->arena, UNIT_MICROSECONDS, outcome.time_us),
                unit_timing(history->device.measured));
}

static void print_best(Console *log, const History *history) {
  print_label(log, "best");
  if (!history->population.best) {
    const Candidate *leader = population_leader(&history->population);
    console_print(log, PLAIN, "none yet");
    if (leader)
      console_print(log, YELLOW, "; #%d is unverified, at about %s", leader->id,
                    unit_format(&log->arena, UNIT_MICROSECONDS, leader->outcome.estimated_us));
    console_print(log, PLAIN, "\n");
    return;
  }
  Outcome best = history->population.best->outcome;
  progress_time(log, history, best);
  if (best.baseline != BASELINE_NONE)
    console_print(log, PLAIN, ", %s of the speed of light",
                  unit_format(&log->arena, UNIT_SHARE, best.sol_us / best.time_us));
  console_print(log, PLAIN, " (#%d)\n", history->population.best->id);
}

// A bar for each elite, the fastest first.
static void print_archive(Console *log, const Archive *archive) {
  static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
  const Candidate *elites[CELL_COUNT];
  size_t count = archive_rank(elites, archive), tallest = COUNT(bars) - 1;
  print_label(log, "archive");
  console_print(log, PLAIN, "%zu of %d cells ", count, CELL_COUNT);
  for (size_t i = 0; i < count; i++) {
    double share = candidate_fitness(elites[i]) / candidate_fitness(elites[0]);
    console_print(log, CYAN, "%s", bars[lround(fmin(share, 1) * (double)tallest)]);
  }
  console_print(log, PLAIN, "\n");
}

static void draw(Console *log, const Run *run) {
  const History *history = run_history(run);
  RunStatus status = run_status(run);
  console_print(log, BOLD, "%s", history->problem->name);
  console_print(log, PLAIN, " on %s, %s\n", history->device.id,
                unit_format(&log->arena, UNIT_SECONDS, status.seconds));
  print_work(log, history, status);
  print_best(log, history);
  print_archive(log, &history->population.archive);
  if (history->settings.models.count) {
    print_label(log, "verdicts");
    console_print(log, PLAIN, "%s\n", recap_verdicts(&log->arena, history));
    print_label(log, "cost");
    console_print(log, PLAIN, "%s\n", recap_cost(&log->arena, history));
  }
  console_draw(log);
}

static void print_verdict(Console *log, const History *history, const Candidate *candidate) {
  const char *verdict = recap_verdict(candidate);
  const char *name =
      text_format(&log->arena, "#%-3d %-24s ", candidate->id, recap_origin(&log->arena, candidate));
  console_print(log, PLAIN, "%s", name);
  console_print(log, candidate->vetoed ? RED : print_verdict_style(candidate->outcome.verdict),
                "%s: ", verdict);
  if (candidate_works(candidate)) {
    progress_time(log, history, candidate->outcome);
    if (candidate->duplicate_of) console_print(log, DIM, " (as #%d)", candidate->duplicate_of->id);
    if (candidate == history->population.best) console_print(log, GREEN, "  new best");
  }
  size_t used = console_width(name) + console_width(verdict) + 2;
  console_print(log, PLAIN, "%s\n", print_cut(log, recap_reason(&log->arena, candidate), used));
}

static void notify(void *context, const Run *run, const Progress *progress) {
  Console *log = context;
  if (progress->kind == PROGRESS_VERDICT) print_verdict(log, run_history(run), progress->candidate);
  if (progress->kind == PROGRESS_NOTICE) console_print(log, YELLOW, "%s\n", progress->text);
  if (progress->kind != PROGRESS_TICK) console_flush_quietly(log);
  if (log->terminal) draw(log, run);
}

Observer progress_observer(Console *log) {
  return (Observer){notify, log};
}

// ---- a batch

enum { NAME_WIDTH = 22, TASK_BAR_WIDTH = 12 };

static size_t count_ended(const Batch *batch) {
  size_t ended = 0;
  EACH (task, batch->tasks) ended += task->state > TASK_RUNNING;
  return ended;
}

static void print_standing(Console *log, const Batch *batch, const History *history) {
  const Candidate *kernel = credited_kernel(history, batch->manifest.models.count > 0);
  if (kernel)
    progress_time(log, history, kernel->outcome);
  else
    console_print(log, YELLOW, "unsolved");
}

static void print_time_left(Console *log, const Batch *batch) {
  double left = batch_seconds_left(batch);
  if (!isnan(left) && count_ended(batch) < batch->tasks.count)
    console_print(log, DIM, "; about %s left", unit_format(&log->arena, UNIT_SECONDS, left));
  console_print(log, PLAIN, "\n");
}

static void print_running(Console *log, const Batch *batch, const Task *task) {
  const History *history = run_history(task->run);
  RunStatus status = run_status(task->run);
  bool asking = batch->config.search.model_count > 0;
  double done = asking ? (double)history->spent.replies : status.trials_done;
  double total = asking ? status.budget : status.trials;
  console_print(log, PLAIN, "%-*s ", NAME_WIDTH, task->member.name);
  progress_bar(log, done, total, TASK_BAR_WIDTH);
  console_print(log, DIM, " %-8s ",
                status.tuning   ? "tuning"
                : status.asking ? "asking"
                                : "judging");
  if (history->population.best) print_standing(log, batch, history);
  console_print(log, PLAIN, "\n");
}

static void on_tick(void *context, const Batch *batch) {
  Console *log = context;
  if (!log->terminal) return;
  console_print(log, BOLD, "%zu of %zu problems", count_ended(batch), batch->tasks.count);
  console_print(log, PLAIN, " in %s",
                unit_format(&log->arena, UNIT_SECONDS, clock_now() - batch->started));
  if (batch->total.replies)
    console_print(log, PLAIN, ", %s",
                  unit_plural(&log->arena, (size_t)batch->total.replies, "reply", "replies"));
  if (batch->total.dollars > 0)
    console_print(log, PLAIN, ", %s", unit_format(&log->arena, UNIT_DOLLARS, batch->total.dollars));
  print_time_left(log, batch);
  EACH (task, batch->tasks)
    if (task->run) print_running(log, batch, task);
  console_draw(log);
}

static void on_progress(void *context, const Task *task, const Progress *progress) {
  Console *log = context;
  if (progress->kind != PROGRESS_NOTICE) return;
  console_print(log, YELLOW, "%s: %s\n", task->member.name, progress->text);
  console_flush_quietly(log);
}

static void print_end(Console *log, const Batch *batch, const Task *task) {
  const char *total = text_format(&log->arena, "%zu", batch->tasks.count);
  console_print(log, DIM, "[%*zu/%s] ", (int)console_width(total), count_ended(batch), total);
  console_print(log, PLAIN, "%-*s ", NAME_WIDTH, task->member.name);
  if (task->state == TASK_DONE) print_standing(log, batch, run_history(task->run));
  if (task->state == TASK_SKIPPED) console_print(log, YELLOW, "skipped: %s", task->reason);
  if (task->state == TASK_FAILED) console_print(log, RED, "failed");
  if (log->terminal)
    console_print(log, PLAIN, "\n");
  else
    print_time_left(log, batch);
  if (task->state == TASK_FAILED) print_indented(log, PLAIN, task->reason, 2);
}

static void on_end(void *context, const Batch *batch, const Task *task) {
  Console *log = context;
  Error error;
  if (task->state != TASK_RUNNING) print_end(log, batch, task);
  const char *notice = NULL;
  if (task->run && !run_report_save(&notice, &log->arena, run_history(task->run), &error))
    notice = error.message;
  if (notice) console_print(log, YELLOW, "%s: %s\n", task->member.name, notice);
  console_flush_quietly(log);
}

BatchObserver batch_progress_observer(Console *log) {
  return (BatchObserver){on_progress, on_end, on_tick, log};
}
