#include "eval/device/sim/lanes/lanes.h"

enum {
  ROWS_nil,
  ROWS_u32 = 1,
  ROWS_s32 = 1,
  ROWS_f32 = 1,
  ROWS_u64,
  ROWS_s64 = 2,
  ROWS_two = 2,
  ROWS_f64 = 2
};

const LaneInfo lane_infos[LANE_COUNT] = {
#define LANE(name, out, a, b, c, spread, ...)                                                      \
  {ROWS_##out, {ROWS_##a, ROWS_##b, ROWS_##c}, SPREAD_##spread},
#include "eval/device/sim/lanes/functions.def"
};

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
