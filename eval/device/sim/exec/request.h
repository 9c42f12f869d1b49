// request.h: a warp's access to memory, in parts that each lie within one region.
#pragma once

#include "eval/device/sim/exec/state.h"

// Fill in the first group of fields, then call request_next until it returns false.
typedef struct {
  Warp *warp;
  const Op *op;
  uint32_t remaining; // lanes
  bool writes;
  bool far;             // the global side of a copy, whose address is its second operand
  const Row *addresses; // two rows, in place of the op's operand
  uint32_t size;        // if not the op's

  Site *site;
  Region *region;
  LaunchBuffer *buffer; // NULL unless the region is global memory
  Pattern *pattern;
  uint64_t start; // the offset from which the pattern counts
  uint32_t mask;
  bool ends; // a lasting read
} Request;

bool request_take(Request *request);

// False once no lanes remain, or if an address is bad, which stops the launch.
static inline bool request_next(Request *request) {
  return request->remaining && request_take(request);
}

static inline uint64_t request_offset(const Request *request, uint32_t lane) {
  return request->start + request->pattern->spacing.offsets.lane[lane];
}

// Each lane's bytes, one lane after another.
typedef struct {
  uint8_t bytes[LANES * MAX_WORDS * 4];
  uint8_t garbage[LANES * MAX_WORDS * 4]; // if the origin is set
  Origin origin;
} Parcel;

// Counts a read and checks it for races.
void request_note_read(const Request *request);

// The same; if it meets garbage, returns where that came from.
Origin request_begin_read(const Request *request);

// The same, and fetches the data; a lane's lies `stride` bytes from the last one's.
void request_read(Parcel *parcel, const Request *request, uint32_t stride);

void request_write(const Request *request, const Parcel *parcel);

// Notes that a write has happened, and what in it was garbage.
void request_end_write(const Request *request, const Parcel *parcel);

// In a slice: notes where the request would go.
void request_trace(const Request *request);

// copy.c: the write of a copy, which stays pending; until that phase of an mbarrier ends, if one is
// named.
void copy_write(const Request *request, const Parcel *parcel, uint32_t mbarrier, uint32_t phase);

// copy.c: true if the read is one that lasts, and is to be stamped only when it ends.
bool read_lasts(const Request *request);

// cluster.c: checks that another block, whose shared memory the request is for, is sure to be
// there.
void cluster_visit(const Request *request);

// atomic.c: combines each lane's part of the parcel with what is in memory, element by element.
void atomic_reduce(const Request *request, Parcel *parcel, Atomic code, Type type);

// traffic.c: counts the request, and passes it through the caches.
void traffic_count(const Request *request);

// For requests that threaded code repeats: what depends on their place in global memory is counted
// for each, and the rest for many at once.
void traffic_observe(ThreadedState *state, const AccessCache *cache, uint64_t start);
void traffic_count_repeats(const Request *request, uint64_t times);
