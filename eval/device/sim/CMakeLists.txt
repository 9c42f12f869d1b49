find_library(BLIS blis REQUIRED)
kernelite_library(eval_device_sim eval eval_estimate eval_ptx ${BLIS} m)

file(GLOB parts CONFIGURE_DEPENDS */*.c)
target_sources(eval_device_sim PRIVATE ${parts})

# One text, compiled for each vector unit. It indexes nothing but whole rows, and under the
# sanitizers it would not vectorise.
set(vectorise -O3 -fno-trapping-math -fno-math-errno -fno-sanitize=all -Wno-psabi)
# Without an instruction for it, the compiler's rint() is right only when rounding to nearest. The
# flag that mends that would keep it from vectorising fma() and sqrt() for the other units.
set(portable ${vectorise} -frounding-math)
if(KERNELITE_SANITIZE)
  list(APPEND portable -O1) # at -O3 it takes half a minute, and only its own tests run it
endif()
set(avx2 ${vectorise})
set(avx512 ${vectorise})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND avx2 -march=x86-64-v3)
  list(APPEND avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
set_source_files_properties(lanes/portable.c PROPERTIES COMPILE_OPTIONS "${portable}")
set_source_files_properties(lanes/avx2.c PROPERTIES COMPILE_OPTIONS "${avx2}")
set_source_files_properties(lanes/avx512.c PROPERTIES COMPILE_OPTIONS "${avx512}")
