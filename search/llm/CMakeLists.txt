pkg_check_modules(CURL REQUIRED IMPORTED_TARGET GLOBAL libcurl>=7.66)
kernelite_library(search_llm base PkgConfig::CURL)
kernelite_embed(search_llm price_files ${CMAKE_CURRENT_SOURCE_DIR}/data)
