kernelite_library(eval_device_cuda eval eval_lang_cuda eval_ptx cuda_headers ${CMAKE_DL_LIBS})
kernelite_embed(eval_device_cuda harness_files ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
target_include_directories(eval_device_cuda SYSTEM PUBLIC shim)

if(EXISTS ${KERNELITE_CUDA_INCLUDE}/cublas_v2.h)
  target_compile_definitions(cuda_headers INTERFACE TOOLKIT_HAS_CUBLAS)
endif()
