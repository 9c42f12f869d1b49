add_test(NAME models_official_sdks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(models_official_sdks PROPERTIES LABELS slow TIMEOUT 1200)
