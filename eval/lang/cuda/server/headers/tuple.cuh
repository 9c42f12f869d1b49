// <tuple>, from libcu++.
#pragma once

#include <cuda/std/tuple>

namespace std {
using cuda::std::get, cuda::std::make_tuple, cuda::std::tie, cuda::std::tuple;
}
