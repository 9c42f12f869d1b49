kernelite_tests(eval)

foreach(folder problem problem/import ptx lang/cuda device device/sim device/cuda python judge pool corpus)
  kernelite_folder(${folder})
endforeach()
