kernelite_library(cmd_report search_batch search_training)
kernelite_embed(cmd_report report_assets ${CMAKE_CURRENT_SOURCE_DIR}/assets)
