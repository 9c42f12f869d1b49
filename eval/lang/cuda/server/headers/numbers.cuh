// <numbers>
#pragma once

#include <kernelite/math.cuh>

#define __KERNELITE_NUMBER(name, value)                                                            \
  template <class T> constexpr T name##_v = value;                                                 \
  constexpr double name = value;

namespace std::numbers {
__KERNELITE_NUMBER(e, M_E)
__KERNELITE_NUMBER(log2e, M_LOG2E)
__KERNELITE_NUMBER(log10e, M_LOG10E)
__KERNELITE_NUMBER(ln2, M_LN2)
__KERNELITE_NUMBER(ln10, M_LN10)
__KERNELITE_NUMBER(pi, M_PI)
__KERNELITE_NUMBER(inv_pi, M_1_PI)
__KERNELITE_NUMBER(inv_sqrtpi, M_2_SQRTPI / 2)
__KERNELITE_NUMBER(sqrt2, M_SQRT2)
} // namespace std::numbers
