# The vocabulary that the folders below share.
kernelite_library(eval base)
kernelite_embed(eval numerics_files ${CMAKE_CURRENT_SOURCE_DIR}/numerics)
set_source_files_properties(dtype.c fill.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno")
# The sanitizers would keep its loops from vectorising. They check its stores in dtype_encode.
set_property(SOURCE fill.c APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)

foreach(folder problem plan estimate ptx lang device/sim device/cuda python judge pool)
  kernelite_folder(${folder})
endforeach()
