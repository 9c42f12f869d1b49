foreach(folder llm store batch)
  kernelite_folder(${folder})
endforeach()

kernelite_tests(search_loop fake_services model_server NEEDS kernelite-runner kernelite-compiler)
