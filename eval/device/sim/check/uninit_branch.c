// A branch on uninitialised data does no harm if all that it decides is values, as in `if (v >
// best) best = v` or within `sinf`. Its lanes go straight to where both ways meet, with those
// values uninitialised.
#include "eval/device/sim/check/uninit_branch.h"

#include <string.h>

#include "eval/device/sim/check/uninit.h"

static bool only_computes(const Op *op) {
  return op->kind == OP_LANES || op->kind == OP_NONE || op->kind == OP_BRANCH ||
         (op->kind == OP_LOAD && !op->strong) || (op->kind == OP_STORE && op->space == SPACE_LOCAL);
}

// The op at which all ways from a branch come together, or 0 if one does more than compute.
static uint32_t find_junction(const Code *code, uint32_t branch) {
  uint32_t junction = branch + 1;
  for (uint32_t i = branch; i < junction; i++) {
    const Op *op = &code->ops.items[i];
    if (!only_computes(op) || (op->kind == OP_BRANCH && op->target <= branch)) return 0;
    if (op->kind == OP_BRANCH) junction = MAX(junction, op->target);
  }
  return junction;
}

// Where in it a store would have gone is not known.
static void mark_local_memory_uninit(Warp *warp, UninitOrigin origin, uint32_t lanes) {
  size_t size = warp->local.size / LANES;
  FOR_LANES (lane, lanes) memset(warp->local.shadow + lane * size, ~warp->local.blank, size);
  warp->local.origin = origin;
}

static void mark_results_uninit(Warp *warp, const Op *branch, uint32_t junction, uint32_t lanes) {
  const Code *code = warp->launch->code;
  UninitOrigin origin = uninit_among(warp, branch->ins.items, 1, lanes);
  Row all[2];
  memset(all, 0xFF, sizeof all);
  for (const Op *op = branch; op < code->ops.items + junction; op++) {
    if (op->kind == OP_STORE) mark_local_memory_uninit(warp, origin, lanes);
    for (uint32_t i = 0; i < op->outs.count; i++)
      if (code->values.items[op->outs.items[i]].last >= junction)
        uninit_write(warp, op->outs.items[i], all, origin, lanes);
  }
}

bool uninit_skip_branch(Warp *warp, const Op *branch, uint32_t mask) {
  const Code *code = warp->launch->code;
  uint32_t lanes = uninit_lanes(warp, branch->ins.items[0]) & mask;
  if (!lanes) return true;
  uint32_t junction = find_junction(code, branch - code->ops.items);
  if (!junction) return uninit_check(warp, branch, branch->ins.items[0], lanes, "a branch");
  mark_results_uninit(warp, branch, junction, lanes);
  warp_add_path(warp, (Path){junction, .mask = lanes});
  if (mask != lanes) warp_add_path(warp, (Path){branch - code->ops.items, .mask = mask & ~lanes});
  return false;
}
