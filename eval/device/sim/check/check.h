// check.h: races, garbage, and the words in which findings are reported.
//
// Races. A warp's life is cut into segments by whatever orders memory, and a segment's number is
// its time. Each grain of memory keeps a stamp of its last write and of two reads. An access races
// with a stamp unless the thread knows of it: through program order, a barrier, an exchange between
// lanes, or a strong read of what was published by a strong write.
//
// Garbage. Every bit of memory and of a register has a shadow that says whether it was ever given
// a value. Garbage spreads through arithmetic, and is a finding only where it decides something.
#pragma once

#include "eval/device/sim/exec/request.h"

// order.c: what each warp knows

void order_start(Block *block);

// The time of the warp's current segment.
uint32_t order_now(Warp *warp);

// All the warp's lanes have met.
void order_warp(Warp *warp);

// The lanes of `mask` have met, each with its `members`.
void order_lanes(Warp *warp, const Row *members, uint32_t mask);

// All the block's living warps have met; or `warps` have learnt what `clock` holds.
void order_block(Block *block);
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

typedef struct {
  uint32_t time, lane;
  bool strong, is_write;
} Event;

bool order_knows(const Warp *warp, uint32_t lane, Event event, bool global);

// race.c

void race_read(const Request *request);

// `bytes` holds each lane's new value, unless that depends on the old one.
void race_write(const Request *request, const uint8_t *bytes);

void race_complete_copy(Warp *warp, const Copy *copy, uint32_t mask);

// Nothing that the block has done so far can race any more, but for its pending copies.
void race_settle(Block *block);

// Frees a global region's stamps.
void race_forget(Region *region);

// garbage.c

void garbage_start(Warp *warp);

static inline Row *shadow_of(const Warp *warp, Ref value) {
  return warp->shadows + (row_of(warp, value) - warp->rows);
}

// The lanes in which a value has any garbage.
uint32_t garbage_lanes(const Warp *warp, Ref value);

// That of the first value with garbage in the lanes of `mask`, if any.
Origin garbage_among(const Warp *warp, const Ref *values, size_t count, uint32_t mask);

// False, with a finding, if garbage in `value` would decide `what`: "a branch".
bool garbage_forbid(Warp *warp, const Op *op, Ref value, uint32_t mask, const char *what);

// NULL `garbage` is none.
void garbage_write(Warp *warp, Ref value, const Row *garbage, Origin origin, uint32_t mask);

// Before a lane function runs.
void garbage_spread(Warp *warp, const Op *op, uint32_t mask);

// Finds out how much of each shared variable has no garbage, so that its loads need not look.
void garbage_survey(Block *block);

// If the request's memory has garbage, says where from, and makes sure that it has a shadow.
Origin garbage_find(const Request *request);

// A NULL parcel has no garbage.
void garbage_store(const Request *request, const Parcel *parcel);

// detour.c: true if garbage decides the branch in none of the lanes. Otherwise it has either
// made paths of them all, or stopped the launch.
bool garbage_divert(Warp *warp, const Op *branch, uint32_t mask);

// report.c: each stops the launch, unless something else has.

typedef struct {
  char text[400];
} Phrase;

// "thread 5" or "thread (5, 2)"; "block 3".
Phrase thread_name(const Launch *launch, uint32_t thread);
Phrase block_name(const Launch *launch, uint64_t index);

// "shared `tile[5]`". `element` serves where the region does not know the size of its own.
Phrase element_name(const Region *region, uint64_t offset, uint32_t element);

// "uninitialised shared `tile`, read at line 12"
Phrase garbage_name(Origin origin);

// The bytes of one of the values that an op moves.
uint32_t element_size_of(const Op *op);

// "fast.cu:21: " and the message. Returns false.
PRINTF(4) bool report_at(Launch *launch, int line, Verdict verdict, const char *format, ...);

// "fast.cu:21: thread 5 of block 3 " and the message. Returns false.
PRINTF(5)
bool report(const Warp *warp, const Op *op, uint32_t lane, Verdict verdict, const char *format,
            ...);

// `region` is the nearest, or NULL, and `size` is as much of it as the lane may use.
void report_bad_address(const Request *request, uint32_t lane, const Region *region,
                        uint64_t address, uint64_t offset, size_t size);
void report_forbidden_write(const Request *request);
