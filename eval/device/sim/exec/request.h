// request.h: turns addresses into requests with exact bounds, and moves their data.
#pragma once

#include "eval/device/sim/exec/access.h"

bool request_take(Request *request);

// False once no lanes remain, or if an address is bad, which stops the launch.
static inline bool request_next(Request *request) {
  return request->remaining && request_take(request);
}

// Counts a read and checks it for races.
void request_note_read(const Request *request);

// As request_note_read; if the read meets uninitialised data, returns where that came from.
UninitOrigin request_begin_read(const Request *request);

// As request_begin_read, and fetches the data; a lane's lies `stride` bytes from the last one's.
void request_read(LanePayload *payload, const Request *request, uint32_t stride);

void request_write(const Request *request, const LanePayload *payload);

// Notes that a write has happened, and what in it was uninitialised.
void request_end_write(const Request *request, const LanePayload *payload);

// In a slice: notes where the request would go.
void request_trace(const Request *request);

bool execute_touch(Warp *warp, const Op *op, uint32_t mask);
