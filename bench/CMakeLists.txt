foreach(folder compile mutation sim judge store report landscape library loop queue)
  kernelite_folder(${folder})
endforeach()
