#include "eval/device/sim/lanes/lanes.h"

_Alignas(64) const Row ZERO_ROW = {0};

const LaneInfo lane_infos[LANE_COUNT] = {
#define LANE(name, out, a, b, c, spread, ...)                                                      \
  {ROWS_##out, {ROWS_##a, ROWS_##b, ROWS_##c}, SPREAD_##spread},
#include "eval/device/sim/lanes/functions.def"
};
