# The C++ library is for its demangler.
kernelite_library(eval_lang_cuda_server eval_lang_cuda cuda_headers stdc++ ${CMAKE_DL_LIBS})
kernelite_embed(eval_lang_cuda_server unit_headers ${CMAKE_CURRENT_SOURCE_DIR}/headers)
kernelite_program(kernelite-compiler eval_lang_cuda_server)
# For memory_files.c.
set_target_properties(kernelite-compiler PROPERTIES ENABLE_EXPORTS ON)
