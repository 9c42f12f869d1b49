// The GPU's comparison against the judge's own, near the edge of the tolerance.
#include <math.h>

#include "base/rng.h"
#include "eval/judge/compare/tolerance.h"
#include "tests/eval/device/rig.h"

enum { CASES = 60 };

static Array single(Dtype dtype, double value) {
  double *element = NEW(test_arena, double, 1);
  dtype_encode(element, dtype, &value, 1);
  Array array = {dtype, {.rank = 1, .dims = {1}}, (const char *)element};
  layout_finish(&array.layout, false);
  return array;
}

static Allocation *upload(Rig *rig, Str bytes) {
  if (!bytes.data) return NULL;
  Device *device = rig->device;
  Allocation *memory = device->ops->allocate(device, bytes.size, &test_error);
  assert_ok(memory && device->ops->write(device, memory, 0, bytes, &test_error));
  return memory;
}

static bool gpu_accepts(Rig *rig, const Array *got, const Expected *expected) {
  Comparison c = {got->dtype, upload(rig, array_bytes(got)),
                  upload(rig, array_bytes(&expected->want)),
                  upload(rig, array_bytes(&expected->before)),
                  .spread = upload(rig, (Str){(const char *)expected->spread, sizeof(double)})};
  c.terms = expected_terms(expected);
  Agreement agreement;
  assert_ok(rig->device->gpu->compare(&agreement, rig->device, &c, &test_error));
  Allocation *all[] = {c.got, c.want, c.before, c.spread};
  for (size_t i = 0; i < COUNT(all); i++)
    if (all[i]) rig->device->ops->release(rig->device, all[i]);
  double value;
  array_decode(&value, got, 0, 1);
  if (agreement != AGREEMENT_WITHIN)
    assert_int_equal(agreement == AGREEMENT_NOT_FINITE, !isfinite(value));
  return agreement == AGREEMENT_WITHIN;
}

static double draw(Rng *rng, double usual) {
  static const double odd[] = {0, INFINITY, -INFINITY, NAN};
  return rng_below(rng, 8) ? usual : odd[rng_below(rng, COUNT(odd))];
}

// Returns the judge's answer.
static bool compare_one(Rig *rig, Rng *rng, Dtype dtype) {
  double want = draw(rng, 100 * rng_unit(rng) - 50), spread = 4 * rng_unit(rng);
  Expected expected = {single(dtype, want), .tolerance = {0.1, NAN}, .scale = 10 * rng_unit(rng),
                       .spread = rng_below(rng, 2) ? &spread : NULL};
  if (rng_below(rng, 2)) expected.before = single(dtype, draw(rng, 40 * rng_unit(rng)));
  Array got = single(dtype, draw(rng, want + 24 * rng_unit(rng) - 12));
  bool right = !next_miss(&(Miss){0}, &got, &expected),
       accepted = gpu_accepts(rig, &got, &expected);
  if (accepted != right)
    FAIL_TEST("%s: the GPU says %d of a value near %g", dtype_info(dtype)->name, accepted, want);
  return right;
}

GPU_TEST(the_gpu_decides_as_the_judge_does, "") {
  Rng rng = {1};
  for (Dtype dtype = 0; dtype < DTYPE_BOOL; dtype++) {
    int right = 0;
    for (int i = 0; i < CASES; i++) right += compare_one(rig, &rng, dtype);
    assert_in_range(right, CASES / 10, CASES - CASES / 10);
  }
}

enum { ELEMENTS = 700 };

static Array drawn_array(Rng *rng, Dtype dtype, double scale) {
  double values[ELEMENTS];
  for (size_t i = 0; i < ELEMENTS; i++) values[i] = draw(rng, scale * (rng_unit(rng) - 0.5));
  Array array = {dtype, {.rank = 1, .dims = {ELEMENTS}}, (char *)NEW(test_arena, double, ELEMENTS)};
  dtype_encode((char *)array.data, dtype, values, ELEMENTS);
  layout_finish(&array.layout, false);
  return array;
}

// Its memory goes when the device is closed.
static Comparison drawn_tensor(Expected *out, Rig *rig, Rng *rng, Dtype dtype, double scale,
                               bool in_place) {
  *out = (Expected){.want = drawn_array(rng, dtype, scale)};
  if (in_place) out->before = drawn_array(rng, dtype, scale);
  return (Comparison){dtype, .want = upload(rig, array_bytes(&out->want)),
                      .before = upload(rig, array_bytes(&out->before))};
}

static void assert_same_magnitudes(Rig *rig, const Comparison *tensor, const Expected *expected) {
  Magnitudes got, want = {0};
  expected_count_magnitudes(&want, expected);
  assert_ok(rig->device->gpu->summarize(&got, rig->device, tensor, &test_error));
  assert_memory_equal(&got, &want, sizeof got);
}

GPU_TEST(the_gpu_finds_the_scale_and_the_spreads_as_the_judge_does, "") {
  static const struct {
    Dtype dtype;
    double scale;
  } cases[] = {{DTYPE_FLOAT32, 1e30}, {DTYPE_BFLOAT16, 1},    {DTYPE_FLOAT8_E4M3, 100},
               {DTYPE_INT8, 100},     {DTYPE_FLOAT64, 1e300}, {DTYPE_FLOAT64, 1e-300}};
  Device *device = rig->device;
  Rng rng = {2};
  for (size_t i = 0; i < 2 * COUNT(cases); i++) {
    Expected own, other;
    Dtype dtype = cases[i / 2].dtype;
    Comparison tensor = drawn_tensor(&own, rig, &rng, dtype, cases[i / 2].scale, i % 2);
    assert_same_magnitudes(rig, &tensor, &own);
    double spreads[ELEMENTS] = {0};
    tensor.spread = upload(rig, (Str){(char *)spreads, sizeof spreads});
    for (int nudge = 0; nudge < 2; nudge++) {
      Comparison nudged = drawn_tensor(&other, rig, &rng, dtype, cases[i / 2].scale, i % 2);
      spread_widen(&own, test_arena, &other, INFINITY);
      assert_ok(device->gpu->widen(device, &tensor, &nudged, &test_error));
    }
    assert_ok(device->ops->read(spreads, device, tensor.spread, 0, sizeof spreads, &test_error));
    assert_memory_equal(spreads, own.spread, sizeof spreads);
  }
}
