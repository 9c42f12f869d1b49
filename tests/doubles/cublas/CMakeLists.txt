stand_in(double_cublas libcublasLt.so.${STAND_IN_CUDA_MAJOR} double_cuda eval)
