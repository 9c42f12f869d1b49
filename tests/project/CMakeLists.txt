kernelite_tests(base)

add_test(NAME project_setup COMMAND tests/project/setup WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME project_cycles COMMAND tests/project/cycles ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME project_schema COMMAND tests/project/schema WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME project_install COMMAND tests/project/install WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(project_install PROPERTIES LABELS slow)
