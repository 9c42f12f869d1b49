kernelite_tests(eval_lang)
