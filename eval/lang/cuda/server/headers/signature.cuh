// Spells a kernel's parameters into the symbol of a variable, which NVRTC then tells: PTX shows
// int and unsigned alike, and an extern "C" name shows nothing. The kinds are ParamKind's.
#pragma once

struct __half;
struct __nv_bfloat16;

template <int kind> struct __kernelite_is {
  enum { value = kind };
};
template <class T> struct __kernelite_kind : __kernelite_is<7> {};
template <class T> struct __kernelite_kind<T *> : __kernelite_is<0> {};
template <class T> struct __kernelite_kind<T *__restrict__> : __kernelite_is<0> {};
template <class T>
requires(__is_enum(T)) struct __kernelite_kind<T> : __kernelite_kind<__underlying_type(T)> {
};

#define __KERNELITE_KIND(T, kind)                                                                  \
  template <> struct __kernelite_kind<T> : __kernelite_is<(kind)> {};
#define __KERNELITE_INTEGER(T) __KERNELITE_KIND(signed T, 1) __KERNELITE_KIND(unsigned T, 2)
__KERNELITE_INTEGER(char)
__KERNELITE_INTEGER(short)
__KERNELITE_INTEGER(int)
__KERNELITE_INTEGER(long)
__KERNELITE_INTEGER(long long)
__KERNELITE_KIND(char, char(-1) < 0 ? 1 : 2)
__KERNELITE_KIND(bool, 3)
__KERNELITE_KIND(float, 4)
__KERNELITE_KIND(double, 4)
__KERNELITE_KIND(__half, 5)
__KERNELITE_KIND(__nv_bfloat16, 6)

struct __kernelite_end;
template <int kind, int size, class T, class End> struct __kernelite_param;
template <class... Params> struct __kernelite_list {};

template <class... T>
__kernelite_list<__kernelite_param<__kernelite_kind<T>::value, sizeof(T), T, __kernelite_end>...>
__kernelite_describe(void (*kernel)(T...));

template <class List> __device__ char __kernelite_signature;
