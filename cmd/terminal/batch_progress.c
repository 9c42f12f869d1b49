#include "cmd/terminal/batch_progress.h"

#include <math.h>

#include "base/clock.h"
#include "cmd/report/contestant.h"
#include "cmd/report/run_report.h"
#include "cmd/terminal/print.h"
#include "cmd/terminal/progress.h"

enum { NAME_WIDTH = 22, BAR_WIDTH = 12 };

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
  progress_bar(log, done, total, BAR_WIDTH);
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
