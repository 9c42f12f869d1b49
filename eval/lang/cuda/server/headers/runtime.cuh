// <cstddef>, <cstdio>, <cstdlib>, <cstring> and <cassert>: NVRTC declares what device code has of
// them, but not in std.
#pragma once

#ifndef offsetof
#define offsetof(T, member) ((size_t)__INTADDR__(&((T *)0)->member))
#endif

namespace std {
using ::free, ::malloc, ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t;
enum class byte : unsigned char {};
using nullptr_t = decltype(nullptr);
} // namespace std
