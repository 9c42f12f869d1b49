// order.h: what each warp knows to have happened before its accesses.
#pragma once

#include "eval/device/sim/exec/access.h"

typedef struct {
  uint32_t time, lane;
  bool strong, is_write;
} Event;

void order_start(Block *block);

// The time of the warp's current segment.
uint32_t order_now(Warp *warp);

// All the warp's lanes have met.
void order_warp(Warp *warp);

// The lanes of `mask` have met, each with its `members`.
void order_lanes(Warp *warp, const Row *members, uint32_t mask);

// All the block's living warps have met.
void order_block(Block *block);

// The warps of the mask have learnt what `clock` holds.
void order_warps(Block *block, uint32_t warps, const Clock *clock);

// Adds what the warp knows and has done to a clock; or the other way.
void order_publish(Clock *clock, Warp *warp);
void order_learn(Warp *warp, const Clock *clock);

// Adds one clock to another, neither of which is a warp's own; or empties one.
void order_join(Clock *into, const Clock *from, const Block *block);
void order_forget(Clock *clock, const Launch *launch);

// Whether it knows what a warp of another block of its cluster did at that time.
bool order_knows_peer(const Warp *warp, uint32_t rank, uint32_t other, uint32_t time);

void order_fence(Warp *warp, bool block_scope);

// A strong write, before it is stamped; and a strong read of what was written at time `written`.
void order_release(const Request *request);
void order_acquire(const Request *request, uint32_t written);

// Whether the event, in global memory or else in shared, comes before what the lane does now.
bool order_knows(const Warp *warp, uint32_t lane, Event event, bool global);
