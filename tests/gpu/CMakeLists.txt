add_library(cupti-mute SHARED mute/mute.c)
target_link_libraries(cupti-mute PRIVATE cuda_headers)
set_target_properties(cupti-mute PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

kernelite_program(gpu-survey eval_pool eval_judge)
add_dependencies(gpu-survey cupti-mute kernelite-runner kernelite-compiler)

kernelite_bundle(gpu-survey cupti-mute eval_device_conformance_test sandbox_denial_test sandbox-probe
                 FILES tests/gpu/run tests/gpu/corpus tests/gpu/against_ncu tests/eval/device
                       tests/gpu/pytorch tests/gpu/pytorch_problems tests/gpu/exports tests/gpu/queue)

add_test(NAME gpu_rehearsal COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rehearse ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(gpu_rehearsal PROPERTIES LABELS slow)
kernelite_torch_test(gpu_pytorch_rehearsal ${CMAKE_CURRENT_SOURCE_DIR}/pytorch ${PROJECT_BINARY_DIR} sim)
