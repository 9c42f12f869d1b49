kernelite_library(eval_device_cuda eval eval_lang_cuda eval_ptx cuda_headers ${CMAKE_DL_LIBS})
kernelite_embed(eval_device_cuda harness_files ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
target_include_directories(eval_device_cuda SYSTEM PUBLIC shim)
