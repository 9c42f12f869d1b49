kernelite_tests(eval_problem_import)
kernelite_torch_test(eval_problem_import_python python -B -m pytest -q -p no:cacheprovider
                     ${CMAKE_CURRENT_SOURCE_DIR}/python)
add_subdirectory(definition)
