// case_prelude.h: the three lines that come before each file of tests/eval/device/sim/kernels.
#pragma once

#define CASE_PRELUDE                                                                               \
  "#define CASE(name, ...) __global__ void __VA_ARGS__ name(const int *x, int *y, int *z, int "    \
  "n)\n"                                                                                           \
  "#define EXPECT(condition) if (!(condition)) __trap()\n"                                         \
  "#define T ((int)threadIdx.x)\n"
