// tensor_map.h: has the driver encode a TensorMap. Exports embed it, so it does without cuda.h.
#pragma once

#include "eval/plan/step.h"

// cuTensorMapEncodeTiled, with an int for each of its enumerations.
typedef int TensorMapEncoder(void *out, int dtype, uint32_t rank, void *address,
                             const uint64_t *dims, const uint64_t *strides, const uint32_t *box,
                             const uint32_t *steps, int interleave, int swizzle, int l2_promotion,
                             int fill);

enum { TENSOR_MAP_ROOM = 2 * TENSOR_MAP_BYTES };

// Points `*out` at a CUtensorMap within the TENSOR_MAP_ROOM bytes of `room`. Returns a CUresult.
int tensor_map_encode(void **out, char *room, const TensorMap *map, TensorMapEncoder *encode,
                      int driver_version);
