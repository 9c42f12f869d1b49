pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET GLOBAL libcjson)
pkg_check_modules(MD REQUIRED IMPORTED_TARGET GLOBAL libmd)
kernelite_library(base PkgConfig::CJSON PkgConfig::MD unistring m)
