// Widening an answer's allowance. It takes many runs of the reference, and can only turn a wrong
// element right, so it waits until one is wrong and stops once none is.
#include <math.h>

#include "base/rng.h"
#include "eval/judge/budgets.h"
#include "eval/judge/resident.h"
#include "eval/judge/thread_pool.h"

enum { POOLED_DRAWS = 16, NUDGED_RUNS = 32, LEAST_RUNS = 2 };

// In allowances.
enum { FAR_OFF = 100 };

// From this many elements on, one draw tells the root mean square as well as sixteen.
enum { ENOUGH_ELEMENTS = 1 << 14 };

int answer_first_wrong(const Problem *problem, const ReferenceOutput *answer, const Array *got) {
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (next_miss(&(Miss){0}, &got[i], &answer->tensors[i])) return (int)i;
  return -1;
}

bool answer_agrees(bool *out, Oracle *oracle, const ReferenceOutput *answer, Error *err) {
  if (answer->resident) return resident_agrees(out, oracle, answer, err);
  Arena arena = {0};
  bool ok = *out = true;
  for (size_t i = 0; *out && i < oracle->problem->tensors.count; i++) {
    if (!tensor_is_judged(&oracle->problem->tensors.items[i])) continue;
    Array got;
    ok = device_tensors_read(&got, &arena, &oracle->stage, i, err);
    *out = ok && !next_miss(&(Miss){0}, &got, &answer->tensors[i]);
  }
  arena_free(&arena);
  return ok;
}

// How many runs of the reference a wrong tensor is worth, of the `most` that the rule has. No
// allowance helps a value that is not finite, and only the first few runs can help one that is far
// off.
static int runs_worth(const ReferenceOutput *answer, const Array *got, const Expected *expected,
                      int most) {
  Miss miss = {0};
  next_miss(&miss, got, expected);
  double error = fabs(miss.got - miss.want);
  if (!isfinite(error)) return 0;
  bool far_off = dtype_info(got->dtype)->rtol > 0 && error > FAR_OFF * miss.allowed;
  uint64_t affordable = BUDGET_FAR_OFF / MAX(answer->cost, 1);
  return far_off ? (int)MIN(MAX(affordable, LEAST_RUNS), (uint64_t)most) : most;
}

static bool needs_pooling(const Problem *problem, const ReferenceOutput *answer) {
  for (size_t i = 0; i < problem->tensors.count; i++) {
    const Expected *expected = &answer->tensors[i];
    uint64_t count = expected->want.layout.count;
    if (count && dtype_is_float(expected->want.dtype) &&
        (count < ENOUGH_ELEMENTS || expected->scale == 0))
      return true;
  }
  return false;
}

static bool pool_once(Oracle *oracle, ReferenceOutput *answer, Error *err) {
  size_t count = oracle->problem->tensors.count;
  if (!answer->pool) answer->pool = NEW(answer->arena, Moments, count);
  Arena arena = {0};
  ReferenceOutput other;
  InputSpec draw = answer->draw;
  draw.seed = rng_at(~draw.seed, (uint64_t)answer->pooled++);
  bool ok = answer_find(&other, &arena, oracle, &draw, answer->spots, err);
  for (size_t i = 0; ok && i < count; i++)
    moments_merge(&answer->pool[i], &other.tensors[i].moments);
  arena_free(&arena);
  return ok;
}

static bool pool_scale(Oracle *oracle, ReferenceOutput *answer, int draws, Error *err) {
  while (answer->pooled < draws)
    if (!pool_once(oracle, answer, err)) return false;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    double scale = fmax(answer->tensors[i].scale, moments_rms(&answer->pool[i]));
    answer->tensors[i].scale = scale > 0 ? scale : 1;
  }
  return true;
}

static bool widen_on_host(ReferenceOutput *answer, Oracle *oracle, ReferenceOutput *nudged,
                          Error *err) {
  nudged = resident_fetch(nudged->arena, oracle, nudged, EVERY_ELEMENT, err);
  if (!nudged) return false;
  for (size_t i = 0;
       nudged->spots.count == answer->spots.count && i < oracle->problem->tensors.count; i++)
    if (expected_has_spread(&answer->tensors[i]))
      spread_widen(&answer->tensors[i], answer->arena, &nudged->tensors[i]);
  return true;
}

static bool nudge_once(Oracle *oracle, ReferenceOutput *answer, Error *err) {
  Arena arena = {0};
  ReferenceOutput nudged;
  InputSpec draw = answer->draw;
  draw.nudge = rng_at(draw.seed, STREAM_FIRST_NUDGE + (uint64_t)answer->nudges);
  bool ok = answer_find(&nudged, &arena, oracle, &draw, answer->spots, err) &&
            (answer->resident ? resident_widen(answer, oracle, &nudged, err)
                              : widen_on_host(answer, oracle, &nudged, err));
  answer->nudges += ok;
  arena_free(&arena);
  return ok;
}

// Within so many draws for S and runs for D.
static bool widen(bool *widened, Oracle *oracle, ReferenceOutput *answer, const Expected *expected,
                  int draws, int nudges, Error *err) {
  bool pools = answer->pooled < draws && needs_pooling(oracle->problem, answer);
  *widened = pools || (answer->nudges < nudges && expected_has_spread(expected));
  if (!*widened) return true;
  return pools ? pool_scale(oracle, answer, draws, err) : nudge_once(oracle, answer, err);
}

bool answer_widen(bool *widened, Oracle *oracle, ReferenceOutput *answer, size_t tensor,
                  Error *err) {
  return widen(widened, oracle, answer, &answer->tensors[tensor], POOLED_DRAWS, NUDGED_RUNS, err);
}

bool answer_accepts(bool *out, Oracle *oracle, ReferenceOutput *answer, const Array *got,
                    Error *err) {
  for (bool widened = true; widened;) {
    int wrong = answer_first_wrong(oracle->problem, answer, got);
    *out = wrong < 0;
    if (*out || crew_has_left(oracle)) return true;
    const Expected *expected = &answer->tensors[wrong];
    if (!widen(&widened, oracle, answer, expected,
               runs_worth(answer, &got[wrong], expected, POOLED_DRAWS),
               runs_worth(answer, &got[wrong], expected, NUDGED_RUNS), err))
      return false;
  }
  return true;
}
