#include "eval/judge/oracle/widen.h"

#include <math.h>
#include <string.h>

// In tolerances.
enum { FAR_OFF = 100 };

// An error of this many times |want| + S is not worth even one more run of a costly reference.
enum { ABSURD = 4 };

// A run in float64 that differs by more than this share of |want| + S may compute something else.
#define WIDE_LIMIT 0.125

// The first wrong elements that are tried on their own, and roughly how many share a block.
enum { FIRST_MISSES = 8, BLOCK_ELEMENTS = 256 };

// How many runs of the reference a wrong tensor is worth, of the `most` that the rule has. No
// tolerance helps a value that is not finite, and only the first few runs can help one that is far
// off.
static int runs_worth(const ReferenceOutput *output, const Array *got, const Expected *expected,
                      int most) {
  Miss miss = {0};
  next_miss(&miss, got, expected);
  double error = fabs(miss.got - miss.want);
  if (!isfinite(error)) return 0;
  bool far_off = dtype_info(got->dtype)->rtol > 0 && error > FAR_OFF * miss.allowed;
  bool is_absurd = error > ABSURD * (fabs(miss.want) + expected->scale);
  uint64_t affordable = BUDGET_FAR_OFF / MAX(output->cost, 1),
           least = output->cost <= BUDGET_BASELINE ? 2 : !is_absurd;
  return far_off ? (int)MIN(MAX(affordable, least), (uint64_t)most) : most;
}

static bool needs_pooling(const ReferenceOutput *output) {
  for (size_t i = 0; i < output->problem->tensors.count; i++) {
    const Expected *expected = &output->tensors[i];
    uint64_t count = expected->want.layout.count;
    if (count && dtype_is_float(expected->want.dtype) &&
        (output->layouts[i].layout.count < TOLERANCE_ENOUGH_ELEMENTS || expected->scale == 0))
      return true;
  }
  return false;
}

static bool pool_once(const Oracle *oracle, ReferenceOutput *output, Error *err) {
  size_t count = oracle->problem->tensors.count;
  if (!output->pool) output->pool = NEW(output->arena, Magnitudes, count);
  SCOPED Arena arena = {0};
  ReferenceOutput other;
  ReferenceRequest request = {output->spec, .selection = output->selection};
  request.spec.seed = rng_at(~output->spec.seed, (uint64_t)output->pooled);
  bool ok = oracle_run(&other, &arena, oracle, &request, err);
  for (size_t i = 0; ok && i < count; i++)
    for (int bin = 0; other.tensors[i].magnitudes && bin < BIN_COUNT; bin++)
      output->pool[i].bins[bin] += other.tensors[i].magnitudes->bins[bin];
  output->pooled += ok;
  return ok;
}

static bool pool_scale(const Oracle *oracle, ReferenceOutput *output, int inputs, Error *err) {
  while (output->pooled < inputs)
    if (!pool_once(oracle, output, err)) return false;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    double scale = fmax(output->tensors[i].scale, tolerance_scale(&output->pool[i]));
    output->tensors[i].scale = scale > 0 ? scale : 1;
  }
  return true;
}

static bool widen_on_host(ReferenceOutput *output, ReferenceOutput *nudged, double limit,
                          Error *err) {
  nudged = resident_fetch(nudged->arena, nudged, EVERY_ELEMENT, err);
  for (size_t i = 0; nudged && i < output->problem->tensors.count; i++)
    if (expected_has_spread(&output->tensors[i]))
      spread_widen(&output->tensors[i], output->arena, &nudged->tensors[i], limit);
  return nudged;
}

static bool nudge_once(const Oracle *oracle, ReferenceOutput *output, Error *err) {
  SCOPED Arena arena = {0};
  ReferenceOutput nudged;
  ReferenceRequest request = {output->spec, .selection = output->selection};
  request.spec.nudge = rng_at(output->spec.seed, STREAM_FIRST_NUDGE + (uint64_t)output->nudges);
  bool ok = oracle_run(&nudged, &arena, oracle, &request, err) &&
            (output->resident ? resident_widen(output, &nudged, err)
                              : widen_on_host(output, &nudged, INFINITY, err));
  output->nudges += ok;
  return ok;
}

// Takes one more step for a tensor, within so many inputs for S and runs for D.
static bool widen(bool *widened, const Oracle *oracle, ReferenceOutput *output, size_t tensor,
                  int inputs, int nudges, Error *err) {
  bool pools = output->pooled < inputs && needs_pooling(output);
  *widened = pools || (output->nudges < nudges && expected_has_spread(&output->tensors[tensor]));
  if (!*widened) return true;
  return pools ? pool_scale(oracle, output, inputs, err) : nudge_once(oracle, output, err);
}

static bool widen_all(bool *right, const Oracle *oracle, ReferenceOutput *output, const Array *got,
                      Error *err) {
  for (bool widened = true; widened;) {
    int wrong = reference_first_wrong(output, got);
    *right = wrong < 0;
    if (*right) return true;
    const Expected *expected = &output->tensors[wrong];
    if (!widen(&widened, oracle, output, (size_t)wrong,
               runs_worth(output, &got[wrong], expected, TOLERANCE_POOLED_DRAWS),
               runs_worth(output, &got[wrong], expected, TOLERANCE_NUDGES), err))
      return false;
  }
  return true;
}

// Selects the first wrong elements, and gives the kernel's values there. True if that is all of
// them.
static bool select_misses(Selection *selection, Array *values, Arena *arena,
                          const ReferenceOutput *output, const Array *got) {
  size_t found = 0;
  for (size_t i = 0; i < output->problem->tensors.count; i++) {
    size_t size = dtype_info(got[i].dtype)->size;
    Buffer data = {.arena = arena};
    for (Miss miss = {0}; next_miss(&miss, &got[i], &output->tensors[i]) && found++ < FIRST_MISSES;
         miss.index++) {
      PUSH(arena, selection->elements[i],
           selection_index(&output->selection, i, &output->layouts[i].layout, miss.index));
      buffer_append(&data,
                    (Str){got[i].data + layout_offset(&got[i].layout, miss.index) * size, size});
    }
    values[i] = selection_layout(selection, i, &output->layouts[i]);
    values[i].data = buffer_text(&data);
  }
  return found <= FIRST_MISSES;
}

// What the blocks of a few elements cost, of a reference that has given this output.
static uint64_t cost_of_misses(const ReferenceOutput *output) {
  uint64_t elements = 1;
  for (size_t i = 0; i < output->problem->tensors.count; i++)
    if (output->tensors[i].want.layout.count) elements += output->layouts[i].layout.count;
  return (uint64_t)((double)output->cost *
                    fmin((double)FIRST_MISSES * BLOCK_ELEMENTS / (double)elements, 1));
}

// The simulator can run a costly reference for the first few wrong elements alone. One that stays
// wrong settles it, and so does their being all.
static bool try_first_misses(bool *settled, bool *right, Arena *arena, const Oracle *oracle,
                             const ReferenceOutput *output, const Array *got, Error *err) {
  ReferenceRequest request = {output->spec, selection_of_elements(arena, oracle->problem),
                              .budget = output->cost / 2};
  Array *values = NEW(arena, Array, oracle->problem->tensors.count);
  bool are_all = select_misses(&request.selection, values, arena, output, got);
  ReferenceOutput misses;
  if (!oracle_run(&misses, arena, oracle, &request, err)) return err->past_limit;
  misses.cost = cost_of_misses(output);
  for (size_t i = 0; i < oracle->problem->tensors.count; i++)
    misses.tensors[i].scale = output->tensors[i].scale;
  if (!widen_all(right, oracle, &misses, values, err)) return false;
  *settled = are_all || !*right;
  return true;
}

// A kernel may be more exact than its reference, so D also covers the reference's own rounding,
// which a run in float64 shows. A reference that cannot run that way, or for which a GPU has no
// room, gets no such term.
static bool compare_wide(const Oracle *oracle, ReferenceOutput *output, size_t tensor,
                         const Array *got, Error *err) {
  const Expected *expected = &output->tensors[tensor];
  Miss miss = {0};
  next_miss(&miss, got, expected);
  if (output->compared_wide || !dtype_is_float(got->dtype) || !expected_has_spread(expected) ||
      !(fabs(miss.got - miss.want) <=
        miss.allowed + WIDE_LIMIT * (fabs(miss.want) + expected->scale)) ||
      (output->selection.kind != SELECT_SLAB &&
       4 * shape_bytes(oracle->problem, &output->spec.workload.shape) >
           oracle->limits->memory_bytes))
    return true;
  output->compared_wide = true;
  SCOPED Arena arena = {0};
  ReferenceOutput wide;
  ReferenceRequest request = {output->spec, output->selection, .mode = REFERENCE_WIDE};
  return oracle_run(&wide, &arena, oracle, &request, err)
             ? widen_on_host(output, &wide, WIDE_LIMIT, err)
             : (err->kind == ERROR_INPUT || oracle->device->gpu) && !oracle->device->lost;
}

static bool misses_indices(const ReferenceOutput *output, const Array *got) {
  for (size_t i = 0; i < output->problem->tensors.count; i++)
    if (!dtype_is_float(got[i].dtype) && next_miss(&(Miss){0}, &got[i], &output->tensors[i]))
      return true;
  return false;
}

ReferenceOutput *widen_follow_ties(Arena *arena, const Oracle *oracle, ReferenceOutput *output,
                                   const Array *got, Error *err) {
  if (!oracle->reference.script || output->selection.kind == SELECT_ELEMENTS ||
      !misses_indices(output, got))
    return output;
  ReferenceOutput *hinted = NEW(arena, ReferenceOutput, 1);
  ReferenceRequest request = {output->spec, output->selection, .mode = REFERENCE_HINTED,
                              .hints = got};
  return oracle_run(hinted, arena, oracle, &request, err) ? hinted : NULL;
}

bool widen_until_right(bool *right, const Oracle *oracle, ReferenceOutput *output, const Array *got,
                       Error *err) {
  int wrong = reference_first_wrong(output, got);
  if (wrong >= 0 && !compare_wide(oracle, output, (size_t)wrong, &got[wrong], err)) return false;
  *right = wrong < 0 || reference_first_wrong(output, got) < 0;
  if (*right) return true;
  SCOPED Arena arena = {0};
  bool settled = false;
  bool tries_few = oracle->device->sim && !oracle->reference.script &&
                   output->cost > BUDGET_SMALL_REFERENCE / 16 &&
                   cost_of_misses(output) < output->cost / 2;
  bool ok = !tries_few || try_first_misses(&settled, right, &arena, oracle, output, got, err);
  return ok && (settled || widen_all(right, oracle, output, got, err));
}

bool widen_on_gpu(bool *right, const Oracle *oracle, ReferenceOutput *output,
                  const DeviceTensors *tensors, Error *err) {
  Agreement agreement = AGREEMENT_OUTSIDE;
  size_t tensor;
  for (bool widened = output->resident; widened;) {
    if (!resident_compare(&agreement, &tensor, output, tensors, err)) return false;
    if (agreement != AGREEMENT_OUTSIDE ||
        !widen(&widened, oracle, output, tensor, TOLERANCE_POOLED_DRAWS, TOLERANCE_NUDGES, err))
      break;
  }
  *right = agreement == AGREEMENT_WITHIN;
  return !oracle->device->lost;
}
