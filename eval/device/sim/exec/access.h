// access.h: a warp's access to memory, in parts that each lie within one region.
#pragma once

#include "eval/device/sim/exec/state.h"

// Fill in the first group of fields, then call request_next until it returns false.
typedef struct {
  Warp *warp;
  const Op *op;
  uint32_t remaining; // lanes
  bool writes;
  bool far; // the global side of a copy, whose address is its second operand
  const Row
      *addresses; // one row for a shared address and two for another, in place of the op's operand
  uint32_t size;  // if not the op's

  Site *site;
  Region *region;
  LaunchBuffer *buffer; // NULL unless the region is global memory
  Pattern *pattern;
  uint64_t start; // the offset from which the pattern counts
  uint32_t mask;
  bool ends; // it is the end of a `wgmma`'s asynchronous read
} Request;

static inline uint64_t request_offset(const Request *request, uint32_t lane) {
  return request->start + request->pattern->spacing.offsets.lane[lane];
}

// Each lane's bytes, one lane after another.
typedef struct {
  uint8_t bytes[LANES * MAX_WORDS * 4];
  uint8_t uninit[LANES * MAX_WORDS * 4]; // if the origin is set
  UninitOrigin origin;
} LanePayload;
