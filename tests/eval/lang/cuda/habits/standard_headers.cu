#include <algorithm>
#include <array>
#include <assert.h>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <float.h>
#include <functional>
#include <iostream>
#include <limits>
#include <math.h>
#include <numbers>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <type_traits>
#include <utility>
#include <vector>

using namespace std;

static_assert(numeric_limits<int>::max() == INT_MAX && numeric_limits<int>::min() == INT_MIN);
static_assert(numeric_limits<int8_t>::lowest() == -128 && numeric_limits<uint64_t>::max() == ~0ULL);
static_assert(numeric_limits<float>::lowest() == -FLT_MAX && numeric_limits<bool>::max());
static_assert(numeric_limits<double>::infinity() > DBL_MAX);
static_assert(is_same_v<conditional_t<false, int, decay_t<const float &>>, float>);
static_assert(is_same<make_unsigned_t<short>, uint16_t>::value && !is_same_v<int, const int>);
static_assert(is_integral_v<const size_t> && !is_integral_v<float> && is_signed_v<double>);
static_assert(is_same_v<common_type_t<int, float>, float> && is_pointer_v<const int *>);
static_assert(numbers::pi_v<float> == float(M_PI) && lerp(1.0f, 3.0f, 0.5f) == 2);
static_assert(clamp(7, 0, 3) == 3 && gcd(12, 18) == 6 && make_index_sequence<3>::size() == 3);

template <class T, enable_if_t<is_floating_point<T>::value, int> = 0>
__device__ pair<T, T> ordered(T a, T b) {
  if (greater<>()(a, b)) swap(a, b);
  return make_pair(a, b);
}

__global__ void k(float *y, std::size_t n) {
  array<float, 2> two = {y[0], y[1]};
  auto [low, high] = ordered(two[0], two[1]);
  y[min(n, size_t(4))] = max(low, sqrt(high)) + tanh(low) + fabs(high);
  std::memcpy(y, two.data(), sizeof two);
}
