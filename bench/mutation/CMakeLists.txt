kernelite_library(mutation eval_pool eval_judge eval_device_sim)
kernelite_embed(mutation harmless_files ${CMAKE_CURRENT_SOURCE_DIR}/harmless)
kernelite_program(bench_mutation mutation)
add_dependencies(bench_mutation kernelite-runner kernelite-compiler)
