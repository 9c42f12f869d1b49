// bytes.cu: kernels that clear, copy, read and inspect memory, 16 bytes to a thread.

// @zero. A memset would do, but in a graph CUPTI reports one as any number of records.
extern "C" __global__ void harness_clear(MoveArguments a) {
  for_each(a.size / 16, [&](u64 i) { ((uint4 *)a.to)[i] = make_uint4(0, 0, 0, 0); });
  for_each(a.size % 16, [&](u64 i) { a.to[a.size - 1 - i] = 0; });
}

extern "C" __global__ void harness_copy(MoveArguments a) {
  for_each(a.size / 16, [&](u64 i) { ((uint4 *)a.to)[i] = ((const uint4 *)a.from)[i]; });
}

// Reads memory that holds zeros. The store never happens; it keeps the loads from being dropped.
extern "C" __global__ void harness_sweep(MoveArguments a) {
  for_each(a.size / 16, [&](u64 i) {
    uint4 word = ((const uint4 *)a.from)[i];
    if (word.x | word.y | word.z | word.w) *a.to = 0;
  });
}

// A sum of hashes of the data's words. Without the key, no change can be made to cancel.
extern "C" __global__ void harness_checksum(InspectArguments a) {
  u64 sum = 0;
  for_each((a.size + 15) / 16, [&](u64 i) {
    ulonglong2 words = ((const ulonglong2 *)(a.base + a.front))[i];
    sum += fill_random(fill_random(words.x + (i + 1) * a.key, 0) + words.y, 0);
  });
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0 && sum) atomicAdd(&a.out->checksum, sum);
}

extern "C" __global__ void harness_find_stray(InspectArguments a) {
  for_each(a.extent - a.size, [&](u64 i) {
    u64 offset = i < a.front ? i : i + a.size;
    if (a.base[offset] != a.guard) atomicMax(&a.out->stray, offset + 1);
  });
}
