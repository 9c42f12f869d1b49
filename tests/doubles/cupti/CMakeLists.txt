stand_in(double_cupti libcupti.so.${STAND_IN_CUDA_MAJOR} double_cuda)
target_include_directories(double_cupti SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/eval/device/cuda/shim)
