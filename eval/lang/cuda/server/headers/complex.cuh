// <complex>, from libcu++. Its functions are found through their arguments.
#pragma once

#include <cuda/std/complex>

namespace std {
using cuda::std::complex, cuda::std::conj, cuda::std::norm, cuda::std::polar;
}
