// <algorithm>, <functional> and <numeric>, as far as kernels use them.
#pragma once

#include <kernelite/traits.cuh>

// With a host's headers int64_t is long, so kernels mix it with long and size_t.
template <class A, class B>
concept __kernelite_twins = (std::__among<A, long, ulong> && std::__among<B, int64_t, uint64_t>) ||
                            (std::__among<B, long, ulong> && std::__among<A, int64_t, uint64_t>);

template <class A, __kernelite_twins<A> B> constexpr decltype(A() + B()) min(A a, B b) {
  return b < a ? b : a;
}
template <class A, __kernelite_twins<A> B> constexpr decltype(A() + B()) max(A a, B b) {
  return a < b ? b : a;
}

namespace std {

// By value, since device code cannot refer to a constant such as a tunable.
template <class T> constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T> constexpr T max(T a, T b) {
  return a < b ? b : a;
}
template <class T> constexpr T clamp(T x, T low, T high) {
  return std::min(std::max(x, low), high);
}

template <class A, __kernelite_twins<A> B> constexpr auto min(A a, B b) {
  return ::min(a, b);
}
template <class A, __kernelite_twins<A> B> constexpr auto max(A a, B b) {
  return ::max(a, b);
}

template <class T> constexpr T min(initializer_list<T> values) {
  T least = *values.begin();
  for (T value : values) least = std::min(least, value);
  return least;
}

template <class T> constexpr T max(initializer_list<T> values) {
  T greatest = *values.begin();
  for (T value : values) greatest = std::max(greatest, value);
  return greatest;
}

template <class Iterator, class T> constexpr void fill(Iterator at, Iterator end, const T &value) {
  for (; at != end; ++at) *at = value;
}

template <class From, class To> constexpr To copy(From at, From end, To out) {
  for (; at != end; ++at, ++out) *out = *at;
  return out;
}

template <class T> constexpr T gcd(T a, T b) {
  return b ? std::gcd<T>(b, a % b) : a < 0 ? -a : a;
}

#define __KERNELITE_OPERATOR(name, op)                                                             \
  template <class T = void> struct name {                                                          \
    constexpr auto operator()(const T &a, const T &b) const {                                      \
      return a op b;                                                                               \
    }                                                                                              \
  };                                                                                               \
  template <> struct name<void> {                                                                  \
    template <class A, class B> constexpr auto operator()(A a, B b) const {                        \
      return a op b;                                                                               \
    }                                                                                              \
  };
__KERNELITE_OPERATOR(plus, +)
__KERNELITE_OPERATOR(multiplies, *)
__KERNELITE_OPERATOR(less, <)
__KERNELITE_OPERATOR(greater, >)

} // namespace std
