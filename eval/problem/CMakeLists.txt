kernelite_library(eval_problem eval resolv)
kernelite_embed(eval_problem bundled_problems ${PROJECT_SOURCE_DIR}/problems)
add_subdirectory(import)
