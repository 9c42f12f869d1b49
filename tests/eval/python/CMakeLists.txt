kernelite_tests(eval_python)
kernelite_embed(eval_python_shared test_modules ${CMAKE_CURRENT_SOURCE_DIR}/modules)
