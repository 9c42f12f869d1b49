// <limits>
#pragma once

#include <kernelite/math.cuh>

namespace std {

// Undefined for any other type, such as half, where the standard's would silently give zeros.
template <class T> struct numeric_limits;

template <integral T> struct numeric_limits<T> {
  static constexpr bool is_specialized = true, is_integer = true, is_signed = signed_integral<T>;
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int digits = __among<T, bool> ? 1 : 8 * sizeof(T) - is_signed;
  static constexpr T max() {
    return T(~0ULL >> (64 - digits));
  }
  static constexpr T min() {
    return is_signed ? T(-max() - 1) : T(0);
  }
  static constexpr T lowest() {
    return min();
  }
  static constexpr T epsilon() {
    return 0;
  }
  static constexpr T infinity() {
    return 0;
  }
  static constexpr T quiet_NaN() {
    return 0;
  }
};

template <floating_point T> struct numeric_limits<T> {
  static constexpr bool is_specialized = true, is_integer = false, is_signed = true;
  static constexpr bool has_infinity = true, has_quiet_NaN = true;
  static constexpr int digits = sizeof(T) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG;
  static constexpr T max() {
    return sizeof(T) == 4 ? FLT_MAX : DBL_MAX;
  }
  static constexpr T min() {
    return sizeof(T) == 4 ? FLT_MIN : DBL_MIN;
  }
  static constexpr T lowest() {
    return -max();
  }
  static constexpr T denorm_min() {
    return sizeof(T) == 4 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
  }
  static constexpr T epsilon() {
    return sizeof(T) == 4 ? FLT_EPSILON : DBL_EPSILON;
  }
  static constexpr T infinity() {
    return INFINITY;
  }
  static constexpr T quiet_NaN() {
    return NAN;
  }
};

} // namespace std
