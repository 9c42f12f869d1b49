// What is precompiled for a source that uses libcu++, or a library that is built on it.
#pragma once

#include <cuda/std/limits>
#include <cuda/std/type_traits>
