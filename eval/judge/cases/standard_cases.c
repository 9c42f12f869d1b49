// The shapes and flavours that every kernel is checked on.
#include <math.h>

#include "eval/judge/cases/shapes.h"

// In the units of workload_work.
#define SMALL_WORK 4e4
#define LONG_WORK 5e5
#define LONGEST_WORK_ON_GPU 3e7

typedef struct {
  Arena *arena;
  const Problem *problem;
  Rng rng;
  double least_work; // a few times the smallest shape's, which fixed axes can make large
  InputSpecs draws;
  InputDistribution next_distribution;
} Drawer;

// Keeps the draws in order of their work.
static void add_draw(Drawer *d, const Workload *workload, InputDistribution distribution) {
  const Problem *problem = d->problem;
  InputSpec draw = {*workload, .distribution = distribution};
  if (!has_default_fills(problem, &workload->settings)) draw.distribution = DISTRIBUTION_NORMAL;
  for (size_t i = 0; i < d->draws.count; i++)
    if (input_spec_equal(problem, &d->draws.items[i], &draw)) return;
  double work = workload_work(problem, workload);
  PUSH(d->arena, d->draws, draw);
  InputSpec *at = &d->draws.items[d->draws.count - 1];
  for (; at > d->draws.items && workload_work(problem, &at[-1].workload) > work; at--) *at = at[-1];
  *at = draw;
}

static void add_distributions(Drawer *d, const Workload *workload) {
  for (InputDistribution distribution = 0; distribution < DISTRIBUTION_COUNT; distribution++)
    add_draw(d, workload, distribution);
}

typedef struct {
  size_t axis;
  int64_t value;
} Kept;

static bool keeps_axis(void *context, const Workload *workload) {
  const Kept *kept = context;
  return workload->shape.axes[kept->axis] == kept->value;
}

// A valid shape near `wanted` and within `work`. The axis `focus`, if there is one, shrinks last.
static bool fit(Workload *out, Drawer *d, const Shape *wanted, size_t focus, double work) {
  if (!workload_settle(out, d->problem, wanted, &d->rng)) return false;
  while (workload_work(d->problem, out) > fmax(work, d->least_work)) {
    Kept kept = {focus, focus < MAX_AXES ? out->shape.axes[focus] : 0};
    if (!(focus < MAX_AXES && workload_shrink(out, d->problem, keeps_axis, &kept)) &&
        !workload_shrink(out, d->problem, NULL, NULL))
      return false;
  }
  return true;
}

// Each axis gets `offset` plus `step` times a number from `low` to `high`, counted in its own
// multiples where it has them.
static Shape pick(Drawer *d, int64_t offset, int64_t step, int64_t low, int64_t high) {
  Shape shape = {0};
  for (size_t i = 0; i < d->problem->axes.count; i++) {
    const Axis *axis = &d->problem->axes.items[i];
    int64_t factor = low + (int64_t)rng_below(&d->rng, (uint64_t)(high - low + 1));
    int64_t value = offset + step * factor;
    shape.axes[i] =
        value >= axis->min ? value : axis->min + (offset ? axis->multiple_of * factor : 0);
  }
  return shape;
}

static void add_one(Drawer *d, Shape wanted, size_t focus, double work) {
  Workload workload;
  if (!fit(&workload, d, &wanted, focus, work)) return;
  add_draw(d, &workload, d->next_distribution);
  d->next_distribution = (d->next_distribution + 1) % DISTRIBUTION_COUNT;
}

static void add_long(Drawer *d, size_t axis, int64_t value, double work) {
  Shape wanted = pick(d, 1, 1, 1, 2);
  wanted.axes[axis] = value;
  add_one(d, wanted, axis, work);
}

static void add_axis(Drawer *d, size_t index, bool on_gpu) {
  const Axis *axis = &d->problem->axes.items[index];
  for (size_t i = 0; i < axis->values.count; i++)
    add_long(d, index, axis->values.items[i], LONG_WORK);
  if (axis->kind != AXIS_RANGE || axis->fixed) return;
  int64_t step = axis->multiple_of,
          power = (int64_t)exp2(floor(log2((double)MAX(axis->max - step, 1))));
  add_long(d, index, 1024 + step, LONG_WORK);
  add_long(d, index, 8 * (130 + (int64_t)rng_below(&d->rng, 250)) + 4, LONG_WORK);
  add_long(d, index, power + step, LONG_WORK);
  add_long(d, index, power - step, LONG_WORK);
  add_long(d, index, axis->max, on_gpu ? LONGEST_WORK_ON_GPU : LONG_WORK);
  // With the other axes at their least and large values, some row is all far below zero.
  Workload workload;
  Shape wanted = {0};
  wanted.axes[index] = 256 + step;
  if (fit(&workload, d, &wanted, index, SMALL_WORK)) add_draw(d, &workload, DISTRIBUTION_LARGE);
}

InputSpecs standard_draws(Arena *arena, const Problem *problem, uint64_t seed, bool on_gpu) {
  Workload workload = smallest_workload(problem);
  Drawer d = {arena, problem, {seed}, .least_work = 4 * workload_work(problem, &workload)};
  add_distributions(&d, &workload);
  Shape tiny = pick(&d, 1, 2, 1, 3), odd = pick(&d, 1, 2, 16, 40);
  if (fit(&workload, &d, &tiny, MAX_AXES, SMALL_WORK)) add_distributions(&d, &workload);
  if (fit(&workload, &d, &odd, MAX_AXES, SMALL_WORK)) add_distributions(&d, &workload);
  add_one(&d, pick(&d, 2, 4, 8, 20), MAX_AXES, LONG_WORK);
  add_one(&d, pick(&d, 4, 8, 4, 20), MAX_AXES, LONG_WORK);
  add_one(&d, pick(&d, 0, 64, 1, 2), MAX_AXES, LONG_WORK);
  add_one(&d, pick(&d, 1, 128, 1, 1), MAX_AXES, 5 * LONG_WORK);
  for (size_t i = 0; i < problem->axes.count; i++) add_axis(&d, i, on_gpu);
  return d.draws;
}
