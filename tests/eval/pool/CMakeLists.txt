kernelite_tests(eval_pool NEEDS kernelite-runner kernelite-compiler)
kernelite_folder(nats)
