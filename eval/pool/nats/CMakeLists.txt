pkg_check_modules(NATS REQUIRED IMPORTED_TARGET GLOBAL libnats>=3.4)
find_package(Threads REQUIRED)
kernelite_library(eval_pool_nats eval_pool PkgConfig::NATS Threads::Threads)
target_compile_definitions(eval_pool_nats PRIVATE KERNELITE_VERSION="${PROJECT_VERSION}")
