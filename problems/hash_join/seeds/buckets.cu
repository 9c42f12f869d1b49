// A probe reads four slots at once, so that most chains take one request and a warp's longest chain
// takes few. A key lies nowhere but in its own chain, so a match in any of the four is the answer.
// @tune BLOCK = 256, 128, 512
// @launch probe<<<cdiv(n, BLOCK), BLOCK>>>(keys, table_keys, table_values, matches, n, slots, 32 - log2(slots))
__global__ void probe(const int *__restrict__ keys, const int4 *__restrict__ buckets,
                      const int *__restrict__ table_values, int *__restrict__ matches, int n,
                      int slots, int shift) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= n) return;
  const int key = keys[i];
  unsigned slot = key * 2654435761u >> shift, found, empty;
  for (;; slot = (slot | 3) + 1 & slots - 1) {
    const int4 four = buckets[slot / 4];
    found = four.x == key | (four.y == key) << 1 | (four.z == key) << 2 | (four.w == key) << 3;
    empty = four.x < 0 | (four.y < 0) << 1 | (four.z < 0) << 2 | (four.w < 0) << 3;
    if (found | empty >> slot % 4) break;
  }
  matches[i] = found ? table_values[(slot & ~3) + __ffs(found) - 1] : -1;
}
