// <bit>, from libcu++.
#pragma once

#include <cuda/std/bit>

namespace std {

using cuda::std::countl_zero, cuda::std::countr_zero, cuda::std::popcount;
using cuda::std::rotl, cuda::std::rotr;

template <class To, class From> To bit_cast(const From &from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

} // namespace std
