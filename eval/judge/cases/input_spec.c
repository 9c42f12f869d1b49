#include "eval/judge/cases/input_spec.h"

#include <math.h>

#include "base/rng.h"

static const struct {
  Distribution distribution;
  FillPattern pattern;
  double scale;
  const char *words;
} distributions[DISTRIBUTION_COUNT] = {
    [DISTRIBUTION_NORMAL] = {FILL_NORMAL, PATTERN_NONE, 1, "a normal"},
    [DISTRIBUTION_UNIFORM] = {FILL_UNIFORM, PATTERN_NONE, 1, "a uniform in [0, 1)"},
    [DISTRIBUTION_LARGE] = {FILL_NORMAL, PATTERN_NONE, 100, "a normal"},
    [DISTRIBUTION_SMALL] = {FILL_NORMAL, PATTERN_NONE, 0.01, "a normal"},
    [DISTRIBUTION_SPIKY] = {FILL_NORMAL, PATTERN_SPIKES, 1, "a normal with a few large values"},
};

static double scale_of(const InputSpec *draw) {
  return ldexp(distributions[draw->distribution].scale, -2 * draw->damping);
}

bool input_spec_equal(const Problem *problem, const InputSpec *a, const InputSpec *b) {
  return shape_equal(problem, &a->workload.shape, &b->workload.shape) &&
         a->workload.settings.fills == b->workload.settings.fills &&
         a->distribution == b->distribution && a->seed == b->seed && a->damping == b->damping &&
         a->nudge == b->nudge && a->redrawn == b->redrawn;
}

bool input_spec_scope(Scope *out, Arena *arena, const Problem *problem, const InputSpec *draw,
                      Error *err) {
  return workload_scope(out, arena, problem, &draw->workload, rng_at(draw->seed, STREAM_SCALARS),
                        err);
}

bool input_spec_fill(Fill *out, const Problem *problem, const InputSpec *draw, size_t input,
                     const Scope *scope, Error *err) {
  const FillSpec *spec = &draw->workload.settings.fills[input];
  Dtype dtype = problem->tensors.items[input].dtype;
  if (!fill_resolve(out, spec, dtype, scope, err)) return false;
  if (!spec->given) {
    // Not even the farthest draw may overflow a narrow dtype.
    double reach = distributions[draw->distribution].pattern ? 128 : 8;
    out->distribution = distributions[draw->distribution].distribution;
    out->scale = fmin(scale_of(draw), dtype_info(dtype)->highest / reach);
    out->pattern = distributions[draw->distribution].pattern;
  }
  out->seed = rng_at(draw->seed + (draw->redrawn == input + 1), input);
  out->nudge_seed = draw->nudge ? rng_at(draw->nudge, input) : 0;
  return true;
}

bool has_default_fills(const Problem *problem, const Settings *settings) {
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (problem->tensors.items[i].access != ACCESS_OUTPUT && !settings->fills[i].given) return true;
  return false;
}

const char *input_spec_describe(Arena *arena, const Problem *problem, const InputSpec *draw) {
  Buffer out = {.arena = arena};
  buffer_puts(&out, shape_spell(arena, problem, &draw->workload.shape));
  if (!has_default_fills(problem, &draw->workload.settings)) return buffer_text(&out);
  buffer_printf(&out, ", on inputs from %s", distributions[draw->distribution].words);
  if (scale_of(draw) != 1) buffer_printf(&out, " scaled by %g", scale_of(draw));
  return buffer_text(&out);
}
