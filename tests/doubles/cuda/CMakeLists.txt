# The stand-ins for NVIDIA's libraries. The target `doubles` builds them all into one folder.
add_custom_target(doubles ALL)

file(STRINGS ${KERNELITE_CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION")
string(REGEX MATCH "[0-9][0-9]" cuda_major "${version}")
set(STAND_IN_CUDA_MAJOR ${cuda_major} CACHE INTERNAL "")

# stand_in(TARGET FILE_NAME LINKS…): this folder's C files as the library FILE_NAME.
function(stand_in target file)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/gpu_double\\.c$")
  add_library(${target} SHARED ${sources})
  target_link_libraries(${target} PRIVATE cuda_headers ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/doubles)
  add_dependencies(doubles ${target})
endfunction()

stand_in(double_cuda libcuda.so.1 eval_device_sim)

add_library(gpu_double STATIC gpu_double.c)
target_link_libraries(gpu_double PUBLIC test_support ${CMAKE_DL_LIBS})
target_compile_definitions(gpu_double PRIVATE DOUBLES_FOLDER="${PROJECT_BINARY_DIR}/doubles"
                                              CUPTI_NAME="$<TARGET_FILE_NAME:double_cupti>"
                                              CUBLAS_NAME="$<TARGET_FILE_NAME:double_cublas>")
add_dependencies(gpu_double doubles)
