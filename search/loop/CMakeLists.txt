kernelite_library(search_loop search)
