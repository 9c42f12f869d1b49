// Uses of the tunable BLOCK that are no second definition.
#ifndef BLOCK
#define BLOCK 128
#endif
#ifndef BLOCK
constexpr int BLOCK = 128;
#endif
#if SOMETHING_ELSE
#error never
#endif
/*
#define BLOCK 64
*/
static_assert(BLOCK == 256);
constexpr int SUB_BLOCK = 4, BLOCKS = BLOCK == 256;

template <const int ROWS = 1, const int BLOCK = 32> struct Tile {
  static constexpr int size = ROWS * BLOCK;
};

__global__ void k(int *y) {
  *y = Tile<>::size + std::min(BLOCK, *y) + SUB_BLOCK + BLOCKS;
}
