kernelite_tests(cmd_export cmd_init cmd_serve search eval_problem_import eval_pool_nats eval_judge eval_device_sim
                eval_lang_cuda_server NEEDS kernelite-compiler)

add_subdirectory(driver)
