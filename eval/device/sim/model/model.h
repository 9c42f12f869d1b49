// model.h: from what launches did to how long a GPU would take.
#pragma once

#include "eval/device/sim/code/code.h"
#include "eval/device/sim/model/chips.h"
#include "eval/device/sim_ops.h"

enum { SECTOR = 32 };

// What one op did, over all warps.
typedef struct {
  double runs, threads;
  double l1_clocks, shared_clocks;
  // Of global memory: those it asked for, those that the L1 lacked, and those that the block had
  // not had before or so long ago that the L2 may lack them too.
  double sectors, l2_sectors, far_sectors;
} OpUse;

// What blocks did to one buffer. Sectors are counted once for each block that used them.
typedef struct {
  const void *buffer; // only to tell it from others
  bool scratch;
  double size, low, high; // in bytes; the last two bound what was touched
  double read, reread, written, atomics;
  // The sum, over the blocks, of how far each one's place in the buffer is from its place in the
  // grid. Where it is small, blocks that share data run together.
  double drift, blocks;
} BufferUse;

// One launch, or with no code one `@zero`.
typedef struct {
  const Code *code;
  int line;
  double blocks;
  int warps, resident; // of a block; blocks on one SM
  double spilled;      // the share of its registers' traffic that goes to local memory
  OpUse *ops;
  VEC(BufferUse) buffers;
  Counters counters;
  // A block's depth is the instructions of its slowest warp, barrier by barrier.
  double total_depth, greatest_depth;
} Usage;

// Fills in the time, the counters, the bottleneck, the occupancy and the hot lines.
void model_run(SimResult *out, Arena *arena, const ChipModel *chip, const Usage *usages,
               size_t count);

// Adds to `clocks[op]` how long warps wait there, if each had an SM to itself. `far_latency` is
// that of a load that the L1 and the block's own history cannot serve.
void model_latency(double *clocks, const Usage *usage, const Design *design, double far_latency);
