#include "eval/judge/oracle/widen.h"

#include <math.h>
#include <string.h>

enum { POOLED_INPUTS = 16, NUDGED_RUNS = 32 };

// In tolerances.
enum { FAR_OFF = 100 };

// From this many elements on, one set of inputs tells the root mean square as well as sixteen.
enum { ENOUGH_ELEMENTS = 1 << 14 };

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
  uint64_t affordable = BUDGET_FAR_OFF / MAX(output->cost, 1),
           least = output->cost > BUDGET_BASELINE ? 1 : 2;
  return far_off ? (int)MIN(MAX(affordable, least), (uint64_t)most) : most;
}

static bool needs_pooling(const ReferenceOutput *output) {
  for (size_t i = 0; i < output->problem->tensors.count; i++) {
    const Expected *expected = &output->tensors[i];
    uint64_t count = expected->want.layout.count;
    if (count && dtype_is_float(expected->want.dtype) &&
        (output->layouts[i].layout.count < ENOUGH_ELEMENTS || expected->scale == 0))
      return true;
  }
  return false;
}

static bool pool_once(const Oracle *oracle, ReferenceOutput *output, Error *err) {
  size_t count = oracle->problem->tensors.count;
  if (!output->pool) output->pool = NEW(output->arena, Moments, count);
  Arena arena = {0};
  ReferenceOutput other;
  ReferenceRequest request = {output->spec, .selection = output->selection};
  request.spec.seed = rng_at(~output->spec.seed, (uint64_t)output->pooled);
  bool ok = oracle_run(&other, &arena, oracle, &request, err);
  for (size_t i = 0; ok && i < count; i++)
    moments_merge(&output->pool[i], &other.tensors[i].moments);
  output->pooled += ok;
  arena_free(&arena);
  return ok;
}

static bool pool_scale(const Oracle *oracle, ReferenceOutput *output, int inputs, Error *err) {
  while (output->pooled < inputs)
    if (!pool_once(oracle, output, err)) return false;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    double scale = fmax(output->tensors[i].scale, moments_rms(&output->pool[i]));
    output->tensors[i].scale = scale > 0 ? scale : 1;
  }
  return true;
}

static bool widen_on_host(ReferenceOutput *output, ReferenceOutput *nudged, Error *err) {
  nudged = resident_fetch(nudged->arena, nudged, EVERY_ELEMENT, err);
  for (size_t i = 0; nudged && i < output->problem->tensors.count; i++)
    if (expected_has_spread(&output->tensors[i]))
      spread_widen(&output->tensors[i], output->arena, &nudged->tensors[i]);
  return nudged;
}

static bool nudge_once(const Oracle *oracle, ReferenceOutput *output, Error *err) {
  Arena arena = {0};
  ReferenceOutput nudged;
  ReferenceRequest request = {output->spec, .selection = output->selection};
  request.spec.nudge = rng_at(output->spec.seed, STREAM_FIRST_NUDGE + (uint64_t)output->nudges);
  bool ok = oracle_run(&nudged, &arena, oracle, &request, err) &&
            (output->resident ? resident_widen(output, &nudged, err)
                              : widen_on_host(output, &nudged, err));
  output->nudges += ok;
  arena_free(&arena);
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
               runs_worth(output, &got[wrong], expected, POOLED_INPUTS),
               runs_worth(output, &got[wrong], expected, NUDGED_RUNS), err))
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

bool widen_until_right(bool *right, const Oracle *oracle, ReferenceOutput *output, const Array *got,
                       Error *err) {
  *right = reference_first_wrong(output, got) < 0;
  if (*right) return true;
  Arena arena = {0};
  bool settled = false;
  bool tries_few = oracle->device->sim && !oracle->reference.script &&
                   output->cost > BUDGET_SMALL_REFERENCE / 16 &&
                   cost_of_misses(output) < output->cost / 2;
  bool ok = !tries_few || try_first_misses(&settled, right, &arena, oracle, output, got, err);
  arena_free(&arena);
  return ok && (settled || widen_all(right, oracle, output, got, err));
}

bool widen_on_gpu(bool *right, const Oracle *oracle, ReferenceOutput *output,
                  const DeviceTensors *tensors, Error *err) {
  Agreement agreement = AGREEMENT_DOUBTFUL;
  size_t tensor;
  for (bool widened = output->resident; widened;) {
    if (!resident_compare(&agreement, &tensor, output, tensors, err)) return false;
    if (agreement != AGREEMENT_DOUBTFUL ||
        !widen(&widened, oracle, output, tensor, POOLED_INPUTS, NUDGED_RUNS, err))
      break;
  }
  *right = agreement == AGREEMENT_SURE;
  return !oracle->device->lost;
}
