// garbage.h: follows uninitialised data. Every bit of memory and of a register has a shadow that
// says whether it was ever given a value. The lack spreads through arithmetic, and is a finding
// only where it decides something.
#pragma once

#include "eval/device/sim/exec/access.h"

static inline Row *shadow_of(const Warp *warp, Ref value) {
  return warp->shadows + (row_of(warp, value) - warp->rows);
}

// Sets the finding if garbage has stayed in an output.
void session_check_outputs(Session *session);

void garbage_start(Warp *warp);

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
