kernelite_tests(eval_plan)
