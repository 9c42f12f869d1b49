kernelite_tests(cmd_shared cuda_headers NEEDS kernelite doubles)
