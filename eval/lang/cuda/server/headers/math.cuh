// <cmath> and <cfloat>. NVRTC has the functions for float and double, but not in std, nor for
// integers and mixed arguments, which C++ takes as double.
#pragma once

#include <kernelite/traits.cuh>

// Outside a constant expression, these divisions would be left for the GPU to do.
consteval float __kernelite_infinity() {
  return 1.0f / 0.0f;
}
consteval float __kernelite_nan() {
  return 0.0f / 0.0f;
}

#define INFINITY (__kernelite_infinity())
#define HUGE_VALF INFINITY
#define HUGE_VAL (double(INFINITY))
#define NAN (__kernelite_nan())

#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define MAXFLOAT FLT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_EPSILON 0x1p-23f
#define DBL_MANT_DIG 53
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_TRUE_MIN 0x1p-1074
#define DBL_EPSILON 0x1p-52

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476

template <class A, class B>
concept __kernelite_promotes = std::__arithmetic<A> && std::__arithmetic<B> &&
    (std::integral<A> || !std::same_as<A, B>);

#define __KERNELITE_UNARY(name)                                                                    \
  template <std::integral T> auto name(T x) {                                                      \
    return name(double(x));                                                                        \
  }
#define __KERNELITE_BINARY(name)                                                                   \
  template <class A, class B>                                                                      \
  requires __kernelite_promotes<A, B>                                                              \
  double name(A a, B b) {                                                                          \
    return name(double(a), double(b));                                                             \
  }

__KERNELITE_UNARY(ceil)
__KERNELITE_UNARY(cos)
__KERNELITE_UNARY(exp)
__KERNELITE_UNARY(exp2)
__KERNELITE_UNARY(fabs)
__KERNELITE_UNARY(floor)
__KERNELITE_UNARY(log)
__KERNELITE_UNARY(log10)
__KERNELITE_UNARY(log2)
__KERNELITE_UNARY(round)
__KERNELITE_UNARY(sin)
__KERNELITE_UNARY(sqrt)
__KERNELITE_BINARY(atan2)
__KERNELITE_BINARY(copysign)
__KERNELITE_BINARY(fmax)
__KERNELITE_BINARY(fmin)
__KERNELITE_BINARY(fmod)
__KERNELITE_BINARY(hypot)
__KERNELITE_BINARY(pow)

namespace std {
using ::abs, ::labs, ::llabs, ::isfinite, ::isinf, ::isnan, ::signbit;
using ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cos, ::cosh, ::sin, ::sinh;
using ::ceil, ::floor, ::trunc, ::round, ::lround, ::llround, ::rint, ::lrint, ::llrint;
using ::ceilf, ::cosf, ::erff, ::exp2f, ::expf, ::fabsf, ::floorf, ::fmaf, ::fmaxf, ::fminf;
using ::exp, ::exp2, ::expm1, ::log, ::log10, ::log1p, ::log2, ::logb, ::ilogb;
using ::fmodf, ::log1pf, ::log2f, ::logf, ::powf, ::roundf, ::sinf, ::sqrtf, ::tanhf;
using ::frexp, ::ldexp, ::modf, ::nextafter, ::scalbn;
using ::nearbyint, ::copysign, ::fabs, ::fdim, ::fma, ::fmax, ::fmin, ::fmod, ::remainder;
using ::tan, ::tanh, ::erf, ::erfc, ::lgamma, ::tgamma, ::cbrt, ::hypot, ::pow, ::sqrt;

template <floating_point T> constexpr T lerp(T a, T b, T t) {
  return t == 1 ? b : a + t * (b - a);
}
} // namespace std
