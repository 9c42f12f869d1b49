// <cstdint>, <climits> and <sys/types.h>. The 64-bit types are long long, as libcu++ has them.
#pragma once

#include <kernelite/runtime.cuh>

#define __KERNELITE_INTEGERS(bits, T)                                                              \
  typedef signed T int##bits##_t, int_fast##bits##_t, int_least##bits##_t;                         \
  typedef unsigned T uint##bits##_t, uint_fast##bits##_t, uint_least##bits##_t;                    \
  namespace std {                                                                                  \
  using ::int##bits##_t, ::int_fast##bits##_t, ::int_least##bits##_t;                              \
  using ::uint##bits##_t, ::uint_fast##bits##_t, ::uint_least##bits##_t;                           \
  }
__KERNELITE_INTEGERS(8, char)
__KERNELITE_INTEGERS(16, short)
__KERNELITE_INTEGERS(32, int)
__KERNELITE_INTEGERS(64, long long)

typedef int64_t intptr_t, intmax_t;
typedef uint64_t uintptr_t, uintmax_t;
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
using ::intmax_t, ::intptr_t, ::uintmax_t, ::uintptr_t;
}

#define CHAR_BIT 8
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT64_MAX 9223372036854775807LL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ULL

#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ULL
#define SIZE_MAX 18446744073709551615UL

#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_C(n) n##LL
#define UINT64_C(n) n##ULL
