foreach(folder llm store journal prompt loop batch)
  kernelite_folder(${folder})
endforeach()

kernelite_library(search search_prompt eval_pool)
