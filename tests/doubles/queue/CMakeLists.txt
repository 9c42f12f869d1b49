kernelite_library(queue_cluster base)
target_compile_definitions(queue_cluster PRIVATE UNPACKED="${PROJECT_SOURCE_DIR}/build/unpacked")
kernelite_program(waiting-worker eval_pool_nats)
add_dependencies(queue_cluster waiting-worker)
