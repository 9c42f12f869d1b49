kernelite_tests(eval_judge)
