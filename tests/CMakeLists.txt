pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

foreach(folder support doubles base sandbox eval problems search cmd fuzz gpu browser project mcp slurm llama sdks)
  kernelite_folder(${folder})
endforeach()
