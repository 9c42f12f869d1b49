#include "eval/device/cuda/tensor_map.h"

// A reduction does arithmetic in this type; for a copy only its size matters.
static const CUtensorMapDataType types[DTYPE_COUNT] = {
    [DTYPE_FLOAT64] = CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
    [DTYPE_FLOAT32] = CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
    [DTYPE_FLOAT16] = CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
    [DTYPE_BFLOAT16] = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
    [DTYPE_FLOAT8_E4M3] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [DTYPE_FLOAT8_E5M2] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [DTYPE_INT64] = CU_TENSOR_MAP_DATA_TYPE_INT64,
    [DTYPE_INT32] = CU_TENSOR_MAP_DATA_TYPE_INT32,
    [DTYPE_UINT32] = CU_TENSOR_MAP_DATA_TYPE_UINT32,
    [DTYPE_INT16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
    [DTYPE_INT8] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [DTYPE_UINT8] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [DTYPE_BOOL] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
};

static CUtensorMapSwizzle swizzle_of(int bytes) {
  switch (bytes) {
  case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
  case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
  case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
  default: return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

// Drivers before CUDA 13.2 may set a bit for a small tensor that makes Blackwell reach past its
// end. Hopper ignores the bit. CUTLASS and Triton clear it under the same conditions.
static void mend_small_tensor(CUtensorMap *map, int driver_version, uint64_t bytes) {
  enum { LAST_FAULTY_DRIVER = 13010, SMALL_BYTES = 128 << 10, BIT = 85 };
  if (driver_version <= LAST_FAULTY_DRIVER && bytes < SMALL_BYTES)
    map->opaque[BIT / 64] &= ~(1ull << BIT % 64);
}

CUresult tensor_map_encode(void **out, Arena *arena, const Driver *driver, const TensorMap *map) {
  static const cuuint32_t every_element[TENSOR_MAP_RANK] = {1, 1, 1, 1, 1};
  cuuint64_t strides[TENSOR_MAP_RANK], bytes = dtype_info(map->dtype)->size;
  for (size_t i = 0; i < map->rank; i++) strides[i] = bytes *= map->dims[i];
  char *room = NEW(arena, char, 2 * TENSOR_MAP_BYTES); // aligned to its size
  *out = room + -(uintptr_t)room % TENSOR_MAP_BYTES;
  void *address = (void *)map->address; // NOLINT(performance-no-int-to-ptr): the GPU's
  CUresult result = driver->api.cuTensorMapEncodeTiled(
      *out, types[map->dtype], (cuuint32_t)map->rank, address, map->dims, strides, map->box,
      every_element, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(map->swizzle),
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  mend_small_tensor(*out, driver->version, bytes);
  return result;
}
