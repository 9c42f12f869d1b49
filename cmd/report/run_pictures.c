#include "cmd/report/run_pictures.h"

#include <math.h>

#include "cmd/report/chart.h"
#include "cmd/report/html.h"
#include "cmd/report/recap.h"
#include "eval/problem/shape.h"

// A long run is thinned to about so many marks in a chart; its new bests are always drawn.
enum { MOST_MARKS = 600 };

static bool is_drawn(const History *history, const Candidate *candidate) {
  size_t stride = history->candidates.count / MOST_MARKS + 1;
  return candidate->was_best || (!candidate->stale && (size_t)candidate->id % stride == 0);
}

static const char *tooltip(Arena *arena, const Candidate *candidate) {
  return text_format(arena, "#%d, %s: %s", candidate->id, recap_origin(arena, candidate),
                     candidate_works(candidate) ? recap_speed(arena, &candidate->outcome)
                                                : recap_verdict(candidate));
}

// A rejected kernel lies on the floor.
static double height_of(const Candidate *candidate) {
  if (!candidate_works(candidate)) return 0;
  return (candidate->outcome.baseline == BASELINE_NONE ? 100 : 1) * candidate_fitness(candidate);
}

static ChartAxis speed_axis(const History *history) {
  ChartAxis axis = history_has_baseline(history)
                       ? (ChartAxis){"speedup", .suffix = "×"}
                       : (ChartAxis){"share of the speed of light", .suffix = "%"};
  for (size_t i = 0; i < history->judged.count; i++)
    chart_include(&axis, height_of(history->judged.items[i]));
  return axis;
}

static void put_candidate(Chart *chart, const Candidate *candidate, double x, bool highlight) {
  bool works = candidate_works(candidate);
  chart_dot(chart, (Point){x, height_of(candidate)},
            highlight ? "best"
            : works   ? "accepted"
                      : "rejected",
            tooltip(chart->out->arena, candidate));
}

static void put_best_so_far(Buffer *out, const History *history, bool by_dollars) {
  ChartAxis across = by_dollars ? (ChartAxis){"dollars", .prefix = "$"}
                                : (ChartAxis){"candidates judged", .whole = true};
  double end = by_dollars ? history->spent.dollars : (double)history->judged.count, best = 0;
  chart_include(&across, end);
  Chart chart = chart_begin(out, by_dollars ? "Best so far, by cost" : "Best so far", across,
                            speed_axis(history));
  Points steps = {0};
  for (size_t i = 0; i < history->judged.count; i++) {
    const Candidate *candidate = history->judged.items[i];
    double x = by_dollars ? candidate->spent.dollars : (double)i + 1;
    bool leads = candidate->was_best && candidate_works(candidate);
    if (is_drawn(history, candidate)) put_candidate(&chart, candidate, x, leads);
    if (!leads) continue;
    best = height_of(candidate);
    PUSH(out->arena, steps, (Point){x, best});
  }
  if (steps.count) PUSH(out->arena, steps, (Point){end, best});
  chart_steps(&chart, steps, "best");
  chart_key(&chart, "best", "a new best");
  chart_key(&chart, "accepted", "accepted");
  chart_key(&chart, "rejected", "rejected");
  chart_end(&chart);
}

static void put_cell(Buffer *out, const History *history, Cell cell, double fastest) {
  const Candidate *elite = history->population.archive.elites[cell_index(cell)];
  if (!elite) {
    html_printf(out, "<td></td>");
    return;
  }
  html_printf(out, "<td class=\"elite%s\" style=\"--level:%f%%\" title=\"%s\">%s</td>",
              elite == history->population.best ? " champion" : "",
              12 + 53 * height_of(elite) / fastest, tooltip(out->arena, elite),
              unit_format(out->arena, history_has_baseline(history) ? UNIT_SPEEDUP : UNIT_SHARE,
                          candidate_fitness(elite)));
}

// The cells that share one kind of arithmetic.
static void put_layer(Buffer *out, const History *history, int compute, double fastest) {
  static const char *const memories[] = {"scalar", "vector", "shared", "async, tiles"};
  static const char *const computes[] = {"Several passes", "One pass", "Packed or fast arithmetic",
                                         "Tensor cores"};
  static const char *const parallelisms[] = {"threads", "barriers", "shuffles", "blocks"};
  html_printf(out, "<table class=\"heat\"><caption>%s</caption>\n<tr><th></th>", computes[compute]);
  for (int parallelism = 0; parallelism < CELL_LEVELS; parallelism++)
    html_printf(out, "<th scope=\"col\">%s</th>", parallelisms[parallelism]);
  for (int memory = 0; memory < CELL_LEVELS; memory++) {
    html_printf(out, "</tr>\n<tr><th scope=\"row\">%s</th>", memories[memory]);
    for (int parallelism = 0; parallelism < CELL_LEVELS; parallelism++)
      put_cell(out, history, (Cell){memory, compute, parallelism}, fastest);
  }
  html_printf(out, "</tr></table>\n");
}

const char *picture_of_archive(Arena *arena, const History *history) {
  Buffer out = {.arena = arena};
  double fastest = speed_axis(history).high;
  html_printf(&out, "<div class=\"archive\">\n");
  for (int compute = 0; compute < CELL_LEVELS; compute++)
    put_layer(&out, history, compute, fastest);
  html_printf(&out, "</div>\n");
  return buffer_text(&out);
}

// A problem that counts no arithmetic has only the memory's roof: bandwidth against size.
typedef struct {
  bool arithmetic;
  double bandwidth, peak; // in GB/s and GFLOP/s
  Points best, baseline;  // one of each for each workload
} Roofline;

static Point roofline_point(const Roofline *roofline, double flops, double bytes, double time_us) {
  if (roofline->arithmetic) return (Point){flops / bytes, flops / time_us / 1e3};
  return (Point){bytes / 1e6, bytes / time_us / 1e3};
}

static bool find_roofline(Roofline *out, Arena *arena, const History *history,
                          const Evaluation *best) {
  const Problem *problem = history->problem;
  const Chip *chip = &history->device.chip;
  *out = (Roofline){problem->flops != NULL, chip->bandwidth / 1e9,
                    .peak = problem_peak_flops(problem, chip) / 1e9};
  for (size_t i = 0; i < problem->workloads.count && i < best->workloads.count; i++) {
    const WorkloadResult *result = &best->workloads.items[i];
    double flops, bytes;
    Error ignored;
    if (!workload_cost(&flops, &bytes, problem, &problem->workloads.items[i], &ignored))
      return false;
    PUSH(arena, out->best, roofline_point(out, flops, bytes, result->time_us));
    PUSH(arena, out->baseline, roofline_point(out, flops, bytes, result->baseline_us));
  }
  return true;
}

static Chart begin_roofline(Buffer *out, const Roofline *roofline, const char *timing) {
  bool arithmetic = roofline->arithmetic;
  ChartAxis across = {arithmetic ? "FLOP for each byte" : "MB moved", .logarithmic = true};
  ChartAxis up = {text_format(out->arena, "%s, %s", arithmetic ? "GFLOP/s" : "GB/s", timing),
                  .logarithmic = true};
  for (size_t i = 0; i < roofline->best.count; i++) {
    chart_include(&across, roofline->best.items[i].x / 1.5);
    chart_include(&across, roofline->best.items[i].x * 1.5);
    chart_include(&up, roofline->best.items[i].y);
    chart_include(&up, roofline->baseline.items[i].y);
  }
  if (arithmetic) chart_include(&across, 2 * roofline->peak / roofline->bandwidth);
  chart_include(&up, arithmetic ? roofline->peak : roofline->bandwidth);
  return chart_begin(out, "Roofline", across, up);
}

static void put_roof(Chart *chart, const Roofline *roofline) {
  double height = roofline->arithmetic ? roofline->peak : roofline->bandwidth;
  Point ridge = {roofline->arithmetic ? height / roofline->bandwidth : chart->x.low, height};
  double start = fmax(chart->x.low, chart->y.low / roofline->bandwidth);
  if (roofline->arithmetic && start < ridge.x)
    chart_segment(chart, (Point){start, start * roofline->bandwidth}, ridge, "roof");
  chart_segment(chart, ridge, (Point){chart->x.high, height}, "roof");
}

static void put_roofline(Buffer *out, const History *history, const Evaluation *best) {
  Roofline roofline;
  if (!find_roofline(&roofline, out->arena, history, best)) return;
  Chart chart = begin_roofline(out, &roofline, evaluation_timing(best));
  put_roof(&chart, &roofline);
  bool has_baseline = best->baseline != BASELINE_NONE;
  for (size_t i = 0; i < roofline.best.count; i++) {
    const char *shape = unit_shape(out->arena, best->workloads.items[i].axes);
    if (has_baseline) {
      chart_segment(&chart, roofline.baseline.items[i], roofline.best.items[i], "edge");
      chart_dot(&chart, roofline.baseline.items[i], "baseline", shape);
    }
    chart_dot(&chart, roofline.best.items[i], "best", shape);
  }
  chart_key(&chart, "best", "the best");
  if (has_baseline) chart_key(&chart, "baseline", baseline_title(best->baseline));
  chart_key(&chart, "roof", "the speed of light");
  chart_end(&chart);
}

static Point family_point(const Candidate *candidate) {
  return (Point){candidate->id, height_of(candidate)};
}

static void put_family(Buffer *out, const History *history) {
  ChartAxis across = {"candidate", .whole = true};
  chart_include(&across, (double)history->candidates.count);
  Chart chart = chart_begin(out, "Family tree", across, speed_axis(history));
  // Parents have lower ids, so one pass downward finds all the ancestors.
  bool *ancestral = NEW(out->arena, bool, history->candidates.count + 1);
  if (history->population.best) ancestral[history->population.best->id] = true;
  for (size_t id = history->candidates.count; id > 0; id--) {
    const Candidate *child = history->candidates.items[id - 1];
    if (!child->judged || !(ancestral[id] || is_drawn(history, child))) continue;
    for (size_t i = 0; i < COUNT(child->parents) && child->parents[i]; i++) {
      ancestral[child->parents[i]->id] |= ancestral[id];
      chart_segment(&chart, family_point(child->parents[i]), family_point(child),
                    ancestral[id] ? "best" : "edge");
    }
    put_candidate(&chart, child, child->id, ancestral[id]);
  }
  chart_key(&chart, "best", "the best and its ancestors");
  chart_key(&chart, "accepted", "accepted");
  chart_key(&chart, "rejected", "rejected");
  chart_end(&chart);
}

const char *picture_of_search(Arena *arena, const History *history, const Evaluation *best) {
  Buffer out = {.arena = arena};
  html_printf(&out, "<div class=\"charts\">\n");
  put_best_so_far(&out, history, false);
  if (recap_dollars(history) > 0) put_best_so_far(&out, history, true);
  put_family(&out, history);
  if (best) put_roofline(&out, history, best);
  html_printf(&out, "</div>\n");
  return buffer_text(&out);
}
