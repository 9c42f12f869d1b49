#include "eval/judge/compare/tolerance.h"

#include <math.h>

#include "eval/judge/compare/explain.h"
#include "tests/support/test.h"

static Array array_of(Dtype dtype, int64_t rows, int64_t cols, const double *values) {
  Array array = {dtype, {.rank = 2, .dims = {rows, cols}}, NULL};
  layout_finish(&array.layout, false);
  char *data = NEW(test_arena, char, array_bytes(&array).size);
  dtype_encode(data, dtype, values, array.layout.count);
  array.data = data;
  return array;
}

#define ONE(dtype, value) array_of(dtype, 1, 1, (double[]){value})

static Expected expecting(Array want) {
  return (Expected){want, .tolerance = {NAN, NAN}, .scale = 3};
}

static bool accepts(Expected expected, double value) {
  Array got = ONE(expected.want.dtype, value);
  return !next_miss(&(Miss){0}, &got, &expected);
}

TEST(the_tolerance_is_rtol_of_the_element_and_of_the_scale) {
  Expected expected = expecting(ONE(DTYPE_FLOAT32, 1));
  assert_true(accepts(expected, 1.00039) && accepts(expected, 0.99961));
  assert_false(accepts(expected, 1.00041));
  expected.tolerance.atol = 0.01;
  assert_true(accepts(expected, 1.01005) && !accepts(expected, 1.0102));
  expected.spread = (double[]){1};
  assert_true(accepts(expected, 2.01) && !accepts(expected, 2.02));
}

TEST(equal_infinities_match_and_a_nan_matches_only_a_nan) {
  assert_true(accepts(expecting(ONE(DTYPE_FLOAT32, -INFINITY)), -INFINITY));
  assert_false(accepts(expecting(ONE(DTYPE_FLOAT32, -INFINITY)), INFINITY));
  assert_false(accepts(expecting(ONE(DTYPE_FLOAT32, INFINITY)), 1e38));
  assert_false(accepts(expecting(ONE(DTYPE_FLOAT32, 1)), NAN));
  assert_true(accepts(expecting(ONE(DTYPE_FLOAT32, NAN)), NAN));
  assert_false(accepts(expecting(ONE(DTYPE_FLOAT32, NAN)), 1));
}

TEST(an_int64_is_compared_in_all_its_bits) {
  const int64_t want = INT64_MAX - 1, other = INT64_MAX - 2;
  Expected expected = expecting(ONE(DTYPE_INT64, 0));
  Array got = expected.want;
  expected.want.data = (const char *)&want, got.data = (const char *)&other;
  assert_true(next_miss(&(Miss){0}, &got, &expected));
}

TEST(an_update_in_place_is_judged_on_its_change) {
  Expected expected = expecting(ONE(DTYPE_FLOAT32, 1000.01));
  expected.before = ONE(DTYPE_FLOAT32, 1000);
  expected.scale = 0.01;
  assert_true(accepts(expected, nextafterf(1000.01f, 0)));
  assert_false(accepts(expected, 1000.009));
}

TEST(the_scale_of_huge_doubles_does_not_overflow) {
  Expected expected =
      expecting(array_of(DTYPE_FLOAT64, 1, 4, (double[]){3e300, -4e300, INFINITY, NAN}));
  Magnitudes magnitudes = {0};
  expected_count_magnitudes(&magnitudes, &expected);
  assert_near(tolerance_scale(&magnitudes) / 1e300, sqrt(12.5), 0.4 * sqrt(12.5));
  assert_true(magnitudes.bins[BIN_INFINITY] == 1 && magnitudes.bins[BIN_NAN] == 1);
}

static const char *explained(const double *got) {
  Expected expected = expecting(array_of(DTYPE_FLOAT32, 2, 4, (double[]){1, 2, 3, 4, 5, 6, 7, 8}));
  Array array = array_of(DTYPE_FLOAT32, 2, 4, got);
  return explain_tensor(test_arena, "y", &array, &expected, 0x7B);
}

TEST(explains_the_pattern) {
  const double poison = 0x1.F6F6F6p+119;
  assert_string_equal(explained((double[]){1, 2, 3, 0, 5, 6, 7, 0}),
                      "y[0, 3]: got 0, wanted 4 ± 0.0007. 2 of 8 elements are wrong, all in the "
                      "tail, y[:, 3]; all are zero");
  assert_contains(explained((double[]){9, 9, 9, 9, 5, 6, 7, 8}), "one row, y[0, :]");
  assert_contains(explained((double[]){2, 4, 6, 8, 10, 12, 14, 16}),
                  "8 of 8 elements are wrong; all are scaled by 2");
  assert_contains(explained((double[]){2, 3, 4, 5, 6, 7, 8, 9}), "off by +1");
  assert_contains(explained((double[]){1, poison, 3, 4, 5, 6, 7, 8}), "it is never written");
  assert_contains(explained((double[]){1.002, 2, 3, 4, 5, 6, 7, 7.997}), "precision is lost");
}
