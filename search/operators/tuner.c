#include "search/operators/tuner.h"

#include <math.h>

#include "base/rng.h"
#include "eval/plan/kernel.h"
#include "eval/problem/shape.h"
#include "search/candidate.h"

// ---- the combinations of a kernel's tunables that its @require lines allow on one chip

typedef VEC(Tuning) Tunings;

enum { MAX_SIFTED = 20000 };

double space_size(const Kernel *kernel) {
  double size = 1;
  EACH (tunable, kernel->tunables) size *= (double)tunable->values.count;
  return size;
}

static Tuning combination(const Kernel *kernel, size_t index) {
  Tuning tuning = {0};
  for (size_t i = 0; i < kernel->tunables.count; i++) {
    const Tunable *tunable = &kernel->tunables.items[i];
    tuning.values[i] = tunable->values.items[index % tunable->values.count];
    index /= tunable->values.count;
  }
  return tuning;
}

// Lists them all. False if there are more than `limit`, or too many to sift.
static bool space_list(Tunings *out, Arena *arena, const Kernel *kernel, const Chip *chip,
                       size_t limit) {
  *out = (Tunings){0};
  if (space_size(kernel) > MAX_SIFTED) return false;
  size_t size = (size_t)space_size(kernel);
  for (size_t index = 0; index < size && out->count <= limit; index++) {
    Tuning tuning = combination(kernel, index);
    if (kernel_allows(kernel, &tuning, chip)) PUSH(arena, *out, tuning);
  }
  return out->count <= limit;
}

static int any_value(const Tunable *tunable, Rng *rng) {
  return tunable->values.items[rng_below(rng, tunable->values.count)];
}

// The nearest value above or below; `value` itself at the end of the list.
static int next_value(const Tunable *tunable, int value, bool up) {
  int next = value;
  EACH_VALUE (other, tunable->values) {
    if (other == value || (other > value) != up) continue;
    if (next == value || (other < next) == up) next = other;
  }
  return next;
}

// `from`, with up to `changes` tunables moved, mostly to the next value up or down. It may break a
// @require.
static Tuning space_step(const Kernel *kernel, const Tuning *from, size_t changes, Rng *rng) {
  Tuning tuning = *from;
  for (size_t change = 0; change < changes; change++) {
    size_t i = rng_below(rng, kernel->tunables.count);
    const Tunable *tunable = &kernel->tunables.items[i];
    uint64_t way = rng_below(rng, 5);
    tuning.values[i] =
        way == 4 ? any_value(tunable, rng) : next_value(tunable, tuning.values[i], way % 2);
  }
  return tuning;
}

// Any combination. It too may break a @require.
static Tuning space_draw(const Kernel *kernel, Rng *rng) {
  Tuning tuning = {0};
  for (size_t i = 0; i < kernel->tunables.count; i++)
    tuning.values[i] = any_value(&kernel->tunables.items[i], rng);
  return tuning;
}

// "BLOCK=256 ITEMS=4"
static const char *space_format(Arena *arena, const Kernel *kernel, const Tuning *tuning) {
  Buffer text = {.arena = arena};
  for (size_t i = 0; i < kernel->tunables.count; i++)
    buffer_printf(&text, "%s%s=%d", i ? " " : "", kernel->tunables.items[i].name,
                  tuning->values[i]);
  return buffer_text(&text);
}

// ---- the search

enum { ROUND_SIZE = 4, MAX_DRAWS = 2048, DRAWS_PER_CHANGE = 48 };

// The least gains that are worth a full evaluation, and a @use line.
static const double LEAST_GAIN = 0.001, LEAST_DISPATCH_GAIN = 0.01;

typedef struct Variant {
  Tuning tuning;
  Verdict verdict;
  const char *message;
  bool checked;
  double cost, noise, workload_cost[MAX_WORKLOADS]; // estimates
  double latest_us;                                 // from the full evaluation, once it is checked
} Variant;

struct Tuner {
  Arena *arena;
  const Kernel *kernel;
  const Chip *chip;
  size_t workload_count, trials;
  Rng rng;

  VEC(Variant *) variants;
  size_t handed_out, estimated, outstanding;
  bool exhaustive, explored, finished;
  int failed_dispatches;
  Variant *picks[MAX_WORKLOADS]; // by workload, for the trial being judged
  TuneResult result;
};

static bool add_variant(Tuner *tuner, const Tuning *tuning) {
  EACH_VALUE (variant, tuner->variants)
    if (tuning_equal(tuner->kernel, &variant->tuning, tuning)) return false;
  if (tuner->variants.count == tuner->trials || !kernel_allows(tuner->kernel, tuning, tuner->chip))
    return false;
  Variant *variant = NEW(tuner->arena, Variant, 1);
  *variant = (Variant){.tuning = *tuning, .message = ""};
  PUSH(tuner->arena, tuner->variants, variant);
  return true;
}

// Looks near `from`, and ever further once all that is near has been tried. NULL looks anywhere.
static bool add_new_variant(Tuner *tuner, const Variant *from) {
  for (size_t draw = 0; draw < MAX_DRAWS; draw++) {
    size_t changes = 1 + draw / DRAWS_PER_CHANGE;
    Tuning tuning = from ? space_step(tuner->kernel, &from->tuning, changes, &tuner->rng)
                         : space_draw(tuner->kernel, &tuner->rng);
    if (add_variant(tuner, &tuning)) return true;
  }
  return false;
}

static void add_first_round(Tuner *tuner) {
  const Kernel *kernel = tuner->kernel;
  Tuning defaults = kernel_defaults(kernel);
  add_variant(tuner, &defaults);
  EACH (override, kernel->overrides) add_variant(tuner, &override->tuning);

  Tunings all;
  tuner->exhaustive = space_list(&all, tuner->arena, kernel, tuner->chip, tuner->trials);
  for (size_t i = 0; tuner->exhaustive && i < all.count; i++) add_variant(tuner, &all.items[i]);
  tuner->explored = tuner->exhaustive;
  for (size_t i = 0; !tuner->exhaustive && i < tuner->trials / 4; i++) add_new_variant(tuner, NULL);
}

static Texts format_picks(const Tuner *tuner) {
  Texts values = {0};
  for (size_t i = 0; i < tuner->workload_count; i++)
    PUSH(tuner->arena, values, space_format(tuner->arena, tuner->kernel, &tuner->picks[i]->tuning));
  return values;
}

// The values that the source as it stands takes on each workload.
static Texts original_values(Arena *arena, const Kernel *kernel) {
  const Problem *problem = kernel->problem;
  Texts values = {0};
  EACH (workload, problem->workloads) {
    Tuning tuning = kernel_defaults(kernel);
    Scope scope = shape_scope(arena, problem, &workload->shape);
    Error malformed; // the kernel's evaluation says the same
    kernel_select(&tuning, kernel, &scope, &malformed);
    PUSH(arena, values, space_format(arena, kernel, &tuning));
  }
  return values;
}

Tuner *tuner_open(Arena *arena, const Kernel *kernel, const Evaluation *original, const Chip *chip,
                  int trials, uint64_t seed) {
  Tuner *tuner = NEW(arena, Tuner, 1);
  *tuner = (Tuner){.arena = arena,
                   .kernel = kernel,
                   .chip = chip,
                   .workload_count = kernel->problem->workloads.count,
                   .trials = (size_t)trials,
                   .rng = {seed},
                   .result = {.original = *original,
                              .best = *original,
                              .source = kernel->source.text,
                              .chosen = original_values(arena, kernel)}};
  add_first_round(tuner);
  return tuner;
}

enum { OVERALL = MAX_WORKLOADS };

static double cost_on(const Variant *variant, size_t workload) {
  return workload == OVERALL ? variant->cost : variant->workload_cost[workload];
}

// The fastest variant that has not failed, unless it gains too little over `incumbent`.
static Variant *fastest(const Tuner *tuner, size_t workload, Variant *incumbent, double margin) {
  Variant *best = NULL;
  for (size_t i = 0; i < tuner->estimated; i++) {
    Variant *variant = tuner->variants.items[i];
    if (variant->verdict != VERDICT_OK) continue;
    if (!best || cost_on(variant, workload) < cost_on(best, workload)) best = variant;
  }
  if (!best || !incumbent || incumbent->verdict != VERDICT_OK) return best;
  margin = fmax(margin, fmax(best->noise, incumbent->noise));
  return cost_on(best, workload) * (1 + margin) < cost_on(incumbent, workload) ? best : incumbent;
}

// The leader of each workload takes its turn, since each may get values of its own.
static void add_round(Tuner *tuner) {
  size_t before = tuner->variants.count;
  for (size_t turn = before; turn < MIN(before + ROUND_SIZE, tuner->trials); turn++)
    if (!add_new_variant(tuner, fastest(tuner, turn % tuner->workload_count, NULL, 0))) break;
  tuner->explored = tuner->variants.count == before;
}

static const TuneJob *hand_out(Tuner *tuner, JobKind kind, Variant *variant) {
  Tuning tunings[MAX_WORKLOADS];
  for (size_t i = 0; kind == JOB_JUDGE && i < tuner->workload_count; i++) {
    if (variant) tuner->picks[i] = variant;
    tunings[i] = tuner->picks[i]->tuning;
  }
  TuneJob *trial = NEW(tuner->arena, TuneJob, 1);
  *trial =
      (TuneJob){.kind = kind,
                .variant = variant,
                .source = variant ? kernel_retune(tuner->arena, tuner->kernel, &variant->tuning)
                                  : kernel_dispatch(tuner->arena, tuner->kernel, tunings)};
  tuner->outstanding++;
  return trial;
}

// False if one variant does for every workload.
static bool pick_by_workload(Tuner *tuner, Variant *leader) {
  bool differ = false;
  for (size_t i = 0; i < tuner->workload_count; i++) {
    tuner->picks[i] = fastest(tuner, i, leader, LEAST_DISPATCH_GAIN);
    differ |= tuner->picks[i] != tuner->picks[0];
  }
  return differ;
}

// The dispatch is judged whole. If it fails, its parts are judged alone to find the culprit; if it
// fails with sound parts, one variant must do for all.
static const TuneJob *next_final(Tuner *tuner) {
  if (!tuner->variants.count) return NULL;
  Variant *leader = fastest(tuner, OVERALL, tuner->variants.items[0], LEAST_GAIN);
  if (!leader) return NULL;
  if (tuner->failed_dispatches < 2 && pick_by_workload(tuner, leader)) {
    for (size_t i = 0; tuner->failed_dispatches && i < tuner->workload_count; i++)
      if (!tuner->picks[i]->checked) return hand_out(tuner, JOB_JUDGE, tuner->picks[i]);
    return hand_out(tuner, JOB_JUDGE, NULL);
  }
  return leader->checked ? NULL : hand_out(tuner, JOB_JUDGE, leader);
}

const TuneJob *tuner_next(Tuner *tuner) {
  while (!tuner->finished) {
    if (tuner->handed_out < tuner->variants.count)
      return hand_out(tuner, JOB_ESTIMATE, tuner->variants.items[tuner->handed_out++]);
    if (tuner->outstanding) return NULL;
    if (!tuner->explored) {
      add_round(tuner);
      continue;
    }
    const TuneJob *trial = next_final(tuner);
    if (trial && !text_equal(trial->source, tuner->kernel->source.text)) return trial;
    if (trial) tuner_record(tuner, trial, &tuner->result.original);
    tuner->finished |= !trial;
  }
  return NULL;
}

// Trials may run on GPUs that differ a little. That cancels out against each GPU's own baseline.
static double cost_of(const Evaluation *evaluation, size_t workload) {
  if (workload != OVERALL && workload >= evaluation->workloads.count) return INFINITY;
  const WorkloadResult *part = workload == OVERALL ? NULL : &evaluation->workloads.items[workload];
  double time_us = part ? part->time_us : evaluation->time_us;
  double baseline_us = part ? part->baseline_us : evaluation->baseline_us;
  return evaluation->measured && baseline_us > 0 ? time_us / baseline_us : time_us;
}

static void record_estimate(Tuner *tuner, Variant *variant, const Evaluation *evaluation) {
  variant->cost = cost_of(evaluation, OVERALL);
  variant->noise = evaluation->noise;
  for (size_t i = 0; i < tuner->workload_count; i++)
    variant->workload_cost[i] = cost_of(evaluation, i);
  tuner->estimated++;
}

// An `ok` kernel beats any other, and an `unverified` one beats only a rejected or a slower one.
static bool is_better(const Evaluation *evaluation, const Evaluation *best) {
  if (evaluation->verdict == VERDICT_UNVERIFIED)
    return best->verdict != VERDICT_OK && !(best->estimated_us <= evaluation->estimated_us) &&
           evaluation->estimated_us > 0;
  double noise = fmax(evaluation->noise, best->noise);
  return evaluation->verdict == VERDICT_OK &&
         (best->verdict != VERDICT_OK ||
          cost_of(evaluation, OVERALL) * (1 + noise) < cost_of(best, OVERALL));
}

static void keep_if_better(Tuner *tuner, const TuneJob *trial, const Evaluation *evaluation) {
  TuneResult *result = &tuner->result;
  if (!is_better(evaluation, &result->best)) return;
  result->best = evaluation_copy(tuner->arena, evaluation);
  result->source = trial->source;
  result->chosen = format_picks(tuner);
  result->improved = true;
}

void tuner_record(Tuner *tuner, const TuneJob *trial, const Evaluation *evaluation) {
  Variant *variant = trial->variant;
  bool ok = evaluation->verdict == VERDICT_OK;
  tuner->outstanding--;
  if (variant) {
    variant->verdict = evaluation->verdict;
    variant->message = text_copy(tuner->arena, evaluation->message);
    variant->checked = trial->kind == JOB_JUDGE;
    variant->latest_us = evaluation->time_us;
    if (trial->kind == JOB_ESTIMATE) record_estimate(tuner, variant, evaluation);
  } else {
    tuner->failed_dispatches += !ok;
    tuner->finished = ok;
  }
  if (trial->kind != JOB_JUDGE) return;
  keep_if_better(tuner, trial, evaluation);
  // The slower variants would each use up --verify-time too.
  tuner->finished |= evaluation->verdict == VERDICT_UNVERIFIED;
}

bool tuner_finished(const Tuner *tuner) {
  return tuner->finished;
}

int tuner_done(const Tuner *tuner) {
  return (int)tuner->estimated;
}

int tuner_total(const Tuner *tuner) {
  return (int)(tuner->explored ? tuner->variants.count : tuner->trials);
}

TuneResult tuner_result(const Tuner *tuner) {
  TuneResult result = tuner->result;
  result.combinations = space_size(tuner->kernel);
  result.gain = cost_of(&result.original, OVERALL) / cost_of(&result.best, OVERALL);
  result.exhaustive = tuner->exhaustive;
  EACH_VALUE (variant, tuner->variants)
    PUSH(tuner->arena, result.trials,
         (TuneTrial){.values = space_format(tuner->arena, tuner->kernel, &variant->tuning),
                     .verdict = variant->verdict,
                     .message = variant->message,
                     .checked = variant->checked,
                     .time_us = variant->latest_us});
  return result;
}
