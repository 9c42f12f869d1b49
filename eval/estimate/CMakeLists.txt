kernelite_library(eval_estimate eval_plan m)
