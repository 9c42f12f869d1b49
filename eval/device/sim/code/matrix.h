// matrix.h: the decoding of `mma` and `wmma`, and what `wgmma` shares with them.
#pragma once

#include "eval/device/sim/code/decoder.h"

typedef struct {
  uint32_t m, n, k;
} MatrixShape;

// From a modifier such as "m16n8k16", whose sides must be multiples of 8, up to `most`.
MatrixShape decode_shape(Decoder *d, uint32_t most);

// `which` is 'a', 'b' or 'c'. False, with the instruction refused, if there is no such fragment.
bool decode_fragment(Fragment *out, Decoder *d, char which, MatrixShape shape, Type type);

// Each lane's line and place, for a load of `count` of a fragment's tiles as `ldmatrix` does it.
void emit_tile_corners(Ref corner[2], Decoder *d, const Fragment *fragment, uint32_t first,
                       uint32_t count, bool transposed);

// Fills `values` with new ones, and returns a copy.
Refs emit_temporaries(Decoder *d, Ref *values, uint32_t count, Type type);
