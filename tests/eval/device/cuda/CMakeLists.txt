kernelite_tests(eval_device_shared eval_judge NEEDS kernelite-compiler)

# The build decides: a header of another toolkit, on the compiler's own path, would not compile.
if(EXISTS ${KERNELITE_CUDA_INCLUDE}/cublasLt.h)
  target_compile_definitions(eval_device_cuda_vendor_test PRIVATE TOOLKIT_HAS_CUBLAS)
endif()
if(EXISTS ${KERNELITE_CUDA_INCLUDE}/cudnn_graph.h)
  target_compile_definitions(eval_device_cuda_vendor_test PRIVATE TOOLKIT_HAS_CUDNN)
endif()

add_test(NAME eval_device_cuda_headers
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers
                 ${CMAKE_C_COMPILER} ${CMAKE_CURRENT_BINARY_DIR}/toolkits
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(eval_device_cuda_headers PROPERTIES LABELS slow)
