kernelite_library(cmd_export cmd_cli eval_lang_cuda eval_judge)
kernelite_embed(cmd_export export_templates ${CMAKE_CURRENT_SOURCE_DIR}/templates)
target_compile_definitions(cmd_export PRIVATE KERNELITE_VERSION="${PROJECT_VERSION}")
