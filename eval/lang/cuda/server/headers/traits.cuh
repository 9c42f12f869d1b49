// <type_traits>, <concepts> and <utility>, as far as kernels use them. libcu++ has all of them, but
// takes a second to parse.
#pragma once

#include <kernelite/integers.cuh>

namespace std {

template <class T, T v> struct integral_constant {
  using value_type = T;
  using type = integral_constant;
  static constexpr T value = v;
  constexpr operator T() const {
    return v;
  }
  constexpr T operator()() const {
    return v;
  }
};
template <bool v> using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class T> struct type_identity { using type = T; };
template <class...> using void_t = void;
template <class T> T &&declval();

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : type_identity<T> {};
template <bool v, class T = void> using enable_if_t = typename enable_if<v, T>::type;

template <bool, class T, class F> struct conditional : type_identity<T> {};
template <class T, class F> struct conditional<false, T, F> : type_identity<F> {};
template <bool v, class T, class F> using conditional_t = typename conditional<v, T, F>::type;

template <class A, class B> struct is_same : false_type {};
template <class T> struct is_same<T, T> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;

// These headers use concepts, since each `_v` that is used becomes a variable of the cubin.
template <class A, class B>
concept same_as = is_same<A, B>::value;

#define __KERNELITE_TRANSFORM(name, ...)                                                           \
  template <class T> struct name : type_identity<__VA_ARGS__> {};                                  \
  template <class T> using name##_t = typename name<T>::type;
#define __KERNELITE_STRIP(name, pattern)                                                           \
  __KERNELITE_TRANSFORM(name, T) template <class T> struct name<pattern> : type_identity<T> {};
__KERNELITE_STRIP(remove_const, const T)
__KERNELITE_STRIP(remove_volatile, volatile T)
__KERNELITE_STRIP(remove_pointer, T *)
__KERNELITE_STRIP(remove_reference, T &)
template <class T> struct remove_reference<T &&> : type_identity<T> {};
template <class T> struct remove_pointer<T *const> : type_identity<T> {};
template <class T> struct remove_pointer<T *__restrict__> : type_identity<T> {};
template <class T> T __decayed(T);
__KERNELITE_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<T>>)
__KERNELITE_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
__KERNELITE_TRANSFORM(decay, decltype(__decayed(declval<T>())))

template <class T, class... Choices>
concept __among = (same_as<remove_cv_t<T>, Choices> || ...);
template <class T>
concept unsigned_integral = __among<T, bool, uint8_t, ushort, uint, ulong, uint64_t>;
template <class T>
concept signed_integral = __among<T, char, int8_t, short, int, long, int64_t>;
template <class T>
concept integral = signed_integral<T> || unsigned_integral<T>;
template <class T>
concept floating_point = __among<T, float, double, long double>;
template <class T>
concept __arithmetic = integral<T> || floating_point<T>;

#define __KERNELITE_TEST(name, ...)                                                                \
  template <class T> struct name : bool_constant<(__VA_ARGS__)> {};                                \
  template <class T> constexpr bool name##_v = name<T>::value;
__KERNELITE_TEST(is_void, __among<T, void>)
__KERNELITE_TEST(is_const, !same_as<remove_const_t<T>, T>)
__KERNELITE_TEST(is_reference, !same_as<remove_reference_t<T>, T>)
__KERNELITE_TEST(is_pointer, !same_as<remove_pointer_t<T>, T>)
__KERNELITE_TEST(is_enum, __is_enum(T))
__KERNELITE_TEST(is_class, __is_class(T))
__KERNELITE_TEST(is_trivially_copyable, __is_trivially_copyable(T))
__KERNELITE_TEST(is_floating_point, floating_point<T>)
__KERNELITE_TEST(is_integral, integral<T>)
__KERNELITE_TEST(is_arithmetic, __arithmetic<T>)
__KERNELITE_TEST(is_unsigned, unsigned_integral<T>)
__KERNELITE_TEST(is_signed, signed_integral<T> || floating_point<T>)

template <class T, class I8, class I16, class I32, class I64>
using __of_size = conditional_t<sizeof(T) <= 2, conditional_t<sizeof(T) == 1, I8, I16>,
                                conditional_t<sizeof(T) == 4, I32, I64>>;
__KERNELITE_TRANSFORM(make_signed, __of_size<T, int8_t, int16_t, int32_t, int64_t>)
__KERNELITE_TRANSFORM(make_unsigned, __of_size<T, uint8_t, uint16_t, uint32_t, uint64_t>)

template <class A, class B>
struct common_type : decay<decltype(true ? declval<A>() : declval<B>())> {};
template <class A, class B> using common_type_t = typename common_type<A, B>::type;

template <class T, T... values> struct integer_sequence {
  static constexpr size_t size() {
    return sizeof...(values);
  }
};
template <class T, T count, T... tail> constexpr auto __count_up() {
  if constexpr (count == 0)
    return integer_sequence<T, tail...>{};
  else
    return __count_up<T, count - 1, count - 1, tail...>();
}
template <class T, T count> using make_integer_sequence = decltype(__count_up<T, count>());
template <size_t... values> using index_sequence = integer_sequence<size_t, values...>;
template <size_t count> using make_index_sequence = make_integer_sequence<size_t, count>;

template <class T> constexpr void swap(T &a, T &b) {
  T kept = a;
  a = b;
  b = kept;
}

template <class A, class B> struct pair {
  A first;
  B second;
  constexpr pair() : first(), second() {}
  constexpr pair(const A &a, const B &b) : first(a), second(b) {}
};
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) {
  return {a, b};
}

} // namespace std
