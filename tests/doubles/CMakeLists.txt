foreach(folder cuda cupti cublas cudnn nvml model queue services league)
  kernelite_folder(${folder})
endforeach()
