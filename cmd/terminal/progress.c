#include "cmd/terminal/progress.h"

#include <math.h>

#include "cmd/report/recap.h"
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

void progress_time(Console *log, const History *history, Outcome outcome) {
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
