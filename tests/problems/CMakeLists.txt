kernelite_tests(eval_judge eval_pool eval_device_sim NEEDS kernelite-compiler kernelite-runner)
set_tests_properties(problems_kernels_test PROPERTIES LABELS slow TIMEOUT 7200)
