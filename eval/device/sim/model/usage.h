// usage.h: what a launch did, as the time model wants it.
#pragma once

#include "eval/counters.h"
#include "eval/device/sim/code/code.h"
#include "eval/device/sim/model/chips.h"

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
  double library_us; // of a library step, which has no code either: its whole time
} LaunchUsage;
