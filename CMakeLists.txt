cmake_minimum_required(VERSION 3.20)
project(kernelite VERSION 0.2.0 LANGUAGES C)

option(KERNELITE_TESTS "Build the tests and benchmarks" OFF)
option(KERNELITE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(KERNELITE_FUZZ "Instrument for libFuzzer, which needs Clang" OFF)
option(KERNELITE_WERROR "Treat warnings as errors" OFF)
set(KERNELITE_CUDA "$ENV{CUDA_HOME}" CACHE PATH "The CUDA toolkit: NVRTC, CUPTI and their headers")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

# A bundle keeps its libraries in lib/, and the old kind of path also serves those that they need.
set(CMAKE_BUILD_RPATH $ORIGIN/lib)
add_link_options(LINKER:--disable-new-dtags)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O2 -g1 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
# The simulator and the fills must give the same bits on every host.
add_compile_options(-ffp-contract=off)
if(KERNELITE_WERROR)
  add_compile_options(-Werror)
endif()
if(KERNELITE_SANITIZE)
  # The tests wait for this build, and -O1 halves it. The simulator asks for more where it matters.
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(KERNELITE_FUZZ)
  # The counters keep the simulator's loops from being vectorised, of which Clang would warn.
  add_compile_options(-fsanitize=fuzzer-no-link -Wno-pass-failed)
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
include(cmake/cuda.cmake)
include(cmake/targets.cmake)

foreach(folder base sandbox eval search cmd)
  kernelite_folder(${folder})
endforeach()

if(KERNELITE_TESTS)
  enable_testing()
  kernelite_folder(tests)
  kernelite_folder(bench)
endif()

include(cmake/install.cmake)
include(cmake/bundle.cmake)
