kernelite_library(search_prompt search_journal)
kernelite_embed(search_prompt prompt_files ${PROJECT_SOURCE_DIR}/prompts)
