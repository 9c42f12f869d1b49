kernelite_tests(eval_device_sim)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME eval_device_sim_avx512 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bochs/run $<TARGET_FILE:eval_device_sim>)
  set_tests_properties(eval_device_sim_avx512 PROPERTIES LABELS slow TIMEOUT 900)
endif()
