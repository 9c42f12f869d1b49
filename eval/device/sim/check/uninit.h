// uninit.h: follows uninitialised data. Every bit of memory and of a register has a shadow that
// says whether it was ever given a value. The lack spreads through arithmetic, and is a finding
// only where it decides something.
#pragma once

#include "eval/device/sim/exec/access.h"

static inline Row *shadow_of(const Warp *warp, Ref value) {
  return warp->shadows + (row_of(warp, value) - warp->rows);
}

// Sets the finding if uninitialised data has stayed in an output.
void session_check_outputs(Session *session);

// Marks a new warp's local memory and its unassigned variables as uninitialised.
void uninit_start(Warp *warp);

// The lanes in which a value has any uninitialised data.
uint32_t uninit_lanes(const Warp *warp, Ref value);

// The origin of the first value with uninitialised data in the lanes of `mask`, if any.
UninitOrigin uninit_among(const Warp *warp, const Ref *values, size_t count, uint32_t mask);

// False, with a finding, if uninitialised data in `value` would decide `what`: "a branch".
bool uninit_check(Warp *warp, const Op *op, Ref value, uint32_t mask, const char *what);

// Sets a value's shadow in the lanes of `mask`. With NULL for `uninit`, every bit is initialised.
void uninit_write(Warp *warp, Ref value, const Row *uninit, UninitOrigin origin, uint32_t mask);

// Works out the shadow of a lane function's result. Call it before the function runs.
void uninit_propagate(Warp *warp, const Op *op, uint32_t mask);

// Finds out how much of each shared variable has no uninitialised data, so that its loads need not
// look.
void uninit_scan_shared(Block *block);

// If the request's memory has uninitialised data, says where from, and makes sure that it has a
// shadow.
UninitOrigin uninit_find(const Request *request);

// Writes the shadow of a store. With NULL for the payload, every bit is initialised.
void uninit_store(const Request *request, const LanePayload *payload);
