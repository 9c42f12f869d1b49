#include "tests/eval/device/sim/units/compare.h"
#include "tests/support/test.h"

TEST(every_unit_of_the_host_agrees_with_the_portable_one) {
  for (size_t rank = 0; lanes_available(rank); rank++) {
    const char *name = units_differ(lanes_available(rank), &lanes_portable);
    if (name) FAIL_TEST("%s differs in %s", lanes_available(rank)->name, name);
  }
}

TEST(a_wrong_function_is_named) {
  Lanes broken = lanes_portable;
  broken.functions[LANE_FMIN] = broken.functions[LANE_FMAX];
  assert_string_equal(units_differ(&broken, &lanes_portable), "FMIN");
}
