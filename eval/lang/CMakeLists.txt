kernelite_library(eval_lang eval_lang_cuda)
add_subdirectory(cuda)
