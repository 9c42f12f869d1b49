#include "eval/device/sim/lanes/units.h"

const Lanes *lanes_available(size_t rank) {
  static const Lanes *const all[] = {&lanes_avx512, &lanes_avx2, &lanes_portable};
  size_t best = 2;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    best = 1;
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    best = 0;
#endif
  return best + rank < COUNT(all) ? all[best + rank] : NULL;
}
