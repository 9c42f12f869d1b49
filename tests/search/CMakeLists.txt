foreach(folder llm store batch)
  kernelite_folder(${folder})
endforeach()

kernelite_tests(search_loop search_training fake_services model_server NEEDS kernelite-runner kernelite-compiler)
