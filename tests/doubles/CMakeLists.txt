foreach(folder cuda cupti cublas nvml model queue services league)
  kernelite_folder(${folder})
endforeach()
