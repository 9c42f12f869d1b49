#include "eval/device/sim/exec/registers.h"

#include "eval/device/sim/check/uninit.h"

void warp_write(Warp *warp, Ref value, const Row *rows, const Row *uninit, UninitOrigin origin,
                uint32_t mask) {
  Row *out = row_of(warp, value);
  const Lanes *lanes = warp->launch->lanes;
  uint32_t count = rows_in(warp, value);
  if (mask == warp->alive)
    lanes->functions[count == 2 ? LANE_MOVE64 : LANE_MOVE](out, rows, rows, rows);
  else
    for (uint32_t i = 0; i < count; i++) lanes->blend(out + i, rows + i, mask);
  if (uninit || warp->uninit_count) uninit_write(warp, value, uninit, origin, mask);
}

void warp_write_all(Warp *warp, Ref value, uint64_t bits, uint32_t mask) {
  Row rows[2];
  row_fill(rows, bits, 2);
  warp_write(warp, value, rows, NULL, (UninitOrigin){0}, mask);
}
