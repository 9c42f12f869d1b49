stand_in(double_cudnn libcudnn.so.9 double_cuda eval)
