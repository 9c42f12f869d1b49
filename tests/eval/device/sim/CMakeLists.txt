kernelite_tests(eval_device_sim eval_device_shared NEEDS kernelite-compiler)
add_subdirectory(units)

# The project's only C++, which the C compiler's driver takes too.
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/kernels/headers.cu)
add_custom_command(
  OUTPUT headers.o
  COMMAND ${CMAKE_C_COMPILER} -x c++ -std=c++17 -fPIC -fno-exceptions -ffp-contract=off
          -I${KERNELITE_CUDA_INCLUDE} -I${KERNELITE_CUDA_INCLUDE}/cccl -c ${headers} -o headers.o
  DEPENDS ${headers}
  VERBATIM)
target_sources(eval_device_sim_headers_test PRIVATE headers.o)
