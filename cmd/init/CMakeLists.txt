kernelite_library(cmd_init eval_plan)
kernelite_embed(cmd_init starter_files ${CMAKE_CURRENT_SOURCE_DIR}/starter)
