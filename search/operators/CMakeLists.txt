kernelite_library(search_operators search_journal)
kernelite_embed(search_operators prompt_files ${PROJECT_SOURCE_DIR}/prompts)
