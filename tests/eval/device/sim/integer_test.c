// Integer instructions against the host's arithmetic, as the PTX manual defines them.
#include <math.h>

#include "tests/eval/device/sim/oracle.h"

#define S16(x) ((int64_t)(int16_t)(x))
#define S32(x) ((int64_t)(int32_t)(x))
#define S64(x) ((__int128)(int64_t)(x))
#define U32(x) ((x)&UINT32_MAX)
#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))
#define BYTE(x, i) ((int64_t)((x) >> 8 * (i)&0xFF))
#define SIGNED_BYTE(x, i) (BYTE(x, i) - (BYTE(x, i) >> 7 << 8))

TEST(sums) {
  ORACLE("add.s64 %d64, %a64, %b64", "i", 64, a + b);
  ORACLE("sub.s64 %d64, %a64, %b64", "i", 64, a - b);
  ORACLE("add.sat.s32 %d32, %a32, %b32", "i", 32, CLAMP(S32(a) + S32(b), INT32_MIN, INT32_MAX));
  ORACLE("add.cc.u32 %d32, %a32, %b32; addc.cc.u32 %d32, %d32, %c32; addc.u32 %d32, 0, 0", "i", 32,
         (U32(a + b) + U32(c) + ((U32(a) + U32(b)) >> 32)) >> 32);
  ORACLE("sub.cc.u64 %d64, %a64, %b64; subc.u64 %d64, %c64, 0", "i", 64, c - (a < b));
  ORACLE("abs.s16 %d16, %a16", "i", 16, S16(a) < 0 ? -S16(a) : S16(a));
  ORACLE("sad.s32 %d32, %a32, %b32, %c32", "i", 32, c + (S32(a) < S32(b) ? b - a : a - b));
  ORACLE("min.s64 %d64, %a64, %b64", "i", 64, MIN(S64(a), S64(b)));
  ORACLE("max.s16x2 %d32, %a32, %b32", "i", 32,
         (MAX(S16(a), S16(b)) & 0xFFFF) + MAX(S16(a >> 16), S16(b >> 16)) * 65536);
}

TEST(gemms) {
  ORACLE("mad.lo.s64 %d64, %a64, %b64, %c64", "i", 64, a * b + c);
  ORACLE("mad.hi.s32 %d32, %a32, %b32, %c32", "i", 32, (S32(a) * S32(b) >> 32) + c);
  ORACLE("mad.wide.s32 %d64, %a32, %b32, %c64", "i", 64, S32(a) * S32(b) + c);
  ORACLE("mul.wide.u32 %d64, %a32, %b32", "i", 64, U32(a) * U32(b));
  ORACLE("mul.wide.s16 %d32, %a16, %b16", "i", 32, S16(a) * S16(b));
  ORACLE("mul.hi.u16 %d16, %a16, %b16", "i", 16, (a & 0xFFFF) * (b & 0xFFFF) >> 16);
  ORACLE("mul.hi.s64 %d64, %a64, %b64", "i", 64, S64(a) * S64(b) >> 64);
  ORACLE("mul24.hi.u32 %d32, %a32, %b32", "i", 32, (a & 0xFFFFFF) * (b & 0xFFFFFF) >> 16);
  ORACLE("dp4a.s32.u32 %d32, %a32, %b32, %c32", "i", 32,
         c + SIGNED_BYTE(a, 0) * BYTE(b, 0) + SIGNED_BYTE(a, 1) * BYTE(b, 1) +
             SIGNED_BYTE(a, 2) * BYTE(b, 2) + SIGNED_BYTE(a, 3) * BYTE(b, 3));
  ORACLE("dp2a.hi.s32.s32 %d32, %a32, %b32, %c32", "i", 32,
         c + S16(a) * SIGNED_BYTE(b, 2) + S16(a >> 16) * SIGNED_BYTE(b, 3));
}

TEST(quotients) {
  ORACLE("div.s32 %d32, %a32, %b32", "i", 32, S32(b) ? S32(a) / S32(b) : -1);
  ORACLE("div.u32 %d32, %a32, %b32", "i", 32, U32(b) ? U32(a) / U32(b) : UINT32_MAX);
  ORACLE_UNLESS("rem.s16 %d16, %a16, %b16", "i", 16, S16(b) ? S16(a) % S16(b) : 0, !S16(b));
  ORACLE_UNLESS("rem.s64 %d64, %a64, %b64", "i", 64, b ? S64(a) % S64(b) : 0, !b);
}

static uint64_t extract(uint64_t a, uint64_t place, uint64_t length, uint64_t top, bool is_signed) {
  uint64_t sign = is_signed && length ? a >> MIN(place + length - 1, top) & 1 : 0, result = 0;
  for (uint64_t i = 0; i <= top; i++)
    result |= (i < length && place + i <= top ? a >> (place + i) & 1 : sign) << i;
  return result;
}

static uint64_t permute(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0, both = b << 32 | U32(a);
  for (int i = 0; i < 4; i++, c >>= 4)
    result |= (c & 8 ? (BYTE(both, c & 7) >> 7) * 0xFF : BYTE(both, c & 7)) << 8 * i;
  return result;
}

static uint64_t reversed(uint64_t a, int bits) {
  return bits ? (a & 1) << (bits - 1) | reversed(a >> 1, bits - 1) : 0;
}

static int highest(uint64_t a) {
  return a ? highest(a >> 1) + 1 : -1;
}

TEST(bits) {
  ORACLE("shl.b64 %d64, %a64, %b32", "is", 64, b > 63 ? 0 : a << b);
  ORACLE("shl.b32 %d32, %a32, %b32", "is", 32, b > 31 ? 0 : a << b);
  ORACLE("shr.s16 %d16, %a16, %b32", "is", 16, S16(a) >> MIN(b, 15));
  ORACLE("shr.s64 %d64, %a64, %b32", "is", 64, S64(a) >> b);
  ORACLE("shf.l.clamp.b32 %d32, %a32, %b32, %c32", "iis", 32,
         (b << 32 | U32(a)) << MIN(c, 32) >> 32);
  ORACLE("shf.r.wrap.b32 %d32, %a32, %b32, %c32", "iis", 32, (b << 32 | U32(a)) >> c % 32);
  ORACLE("bfe.s32 %d32, %a32, %b32, %c32", "iss", 32, extract(a, b, c, 31, true));
  ORACLE("bfe.u64 %d64, %a64, %b32, %c32", "iss", 64, extract(a, b, c, 63, false));
  ORACLE("bfi.b32 %d32, %a32, %b32, %c32, 9", "iis", 32,
         c > 31 ? b : (b & ~(0x1FFULL << c)) | (a & 0x1FF) << c);
  ORACLE("prmt.b32 %d32, %a32, %b32, %c32", "i", 32, permute(a, b, c));
  ORACLE("prmt.b32.f4e %d32, %a32, %b32, %c32", "i", 32, (b << 32 | U32(a)) >> c % 4 * 8);
  ORACLE("lop3.b32 %d32, %a32, %b32, %c32, (0xF0 & 0xCC) ^ 0xAA", "i", 32, (a & b) ^ c);
  ORACLE("brev.b32 %d32, %a32", "i", 32, reversed(a, 32));
  ORACLE("popc.b32 %d32, %a32", "i", 32, __builtin_popcount(a));
  ORACLE("clz.b64 %d32, %a64", "i", 32, 63 - highest(a));
  ORACLE("bfind.s32 %d32, %a32", "i", 32, highest(S32(a) < 0 ? ~S32(a) : S32(a)));
  ORACLE("bfind.shiftamt.u32 %d32, %a32", "i", 32, U32(a) ? 31 - highest(U32(a)) : -1);
  ORACLE("mov.b64 %d64, {%a16, %b16, %c16, %a16}", "i", 64,
         (a & 0xFFFF) | (b & 0xFFFF) << 16 | (c & 0xFFFF) << 32 | a << 48);
  ORACLE("mov.b64 {_, _, %d16, _}, %a64", "i", 16, a >> 32);
}

TEST(comparisons_and_conversions) {
  ORACLE("set.le.u32.s64 %d32, %a64, %b64", "i", 32, -(S64(a) <= S64(b)));
  ORACLE("set.hi.u32.u64 %d32, %a64, %b64", "i", 32, -(a > b));
  ORACLE("setp.lt.s16 _|%p, %a16, %b16; selp.b64 %d64, %c64, 7, %p", "i", 64,
         S16(a) < S16(b) ? 7 : c);
  ORACLE("setp.ne.u64 %p, %c64, 0; set.eq.or.u32.u32 %d32, %a32, %b32, !%p", "i", 32,
         -(U32(a) == U32(b) || !c));
  ORACLE("slct.b32.s32 %d32, %a32, %b32, %c32", "i", 32, S32(c) >= 0 ? a : b);
  ORACLE("cvt.s64.s8 %d64, %a32", "i", 64, SIGNED_BYTE(a, 0));
  ORACLE("cvt.u64.u32 %d64, %a64", "i", 64, U32(a));
  ORACLE("cvt.sat.u8.s64 %d32, %a64", "i", 32, CLAMP(S64(a), 0, 255));
  ORACLE("cvt.pack.sat.s8.s32.b32 %d32, %a32, %b32, %c32", "i", 32,
         c << 16 | (CLAMP(S32(a), -128, 127) & 0xFF) << 8 | (CLAMP(S32(b), -128, 127) & 0xFF));
  ORACLE("ld.global.s8 %d64, [%at+1]", "i", 64, SIGNED_BYTE(a, 1));
}

TEST(masks_and_fields) {
  ORACLE("bmsk.clamp.b32 %d32, %a32, %b32", "s", 32, a > 31 ? 0 : ((1ULL << MIN(b, 32)) - 1) << a);
  ORACLE("bmsk.wrap.b32 %d32, %a32, %b32", "s", 32, ((1ULL << b % 32) - 1) << a % 32);
  ORACLE("szext.clamp.s32 %d32, %a32, %b32", "is", 32, extract(a, 0, MIN(b, 32), 31, true));
  ORACLE("szext.wrap.u32 %d32, %a32, %b32", "is", 32, extract(a, 0, b % 32, 31, false));
  ORACLE("fns.b32 %d32, %a32, 31, -1", "i", 32, highest(U32(a)));
  ORACLE("cnot.b16 %d16, %a16", "i", 16, !S16(a));
  ORACLE(
      "setp.eq.u32 %p, %c32, 0; lop3.or.b32 _|%p, %a32, %b32, 0, 0xC0, %p; selp.b32 %d32, 1, 0, %p",
      "i", 32, U32(a & b) || !U32(c));
}

static int64_t distance(int64_t a, int64_t b) {
  return a < b ? b - a : a - b;
}

// One word of the four values that `byte` has, as an expression of i.
#define BYTES(byte)                                                                                \
  ({                                                                                               \
    uint64_t word = 0;                                                                             \
    for (int i = 0; i < 4; i++) word |= (uint64_t)((byte)&0xFF) << 8 * i;                          \
    word;                                                                                          \
  })

TEST(video) {
  ORACLE("vabsdiff4.u32.u32.u32 %d32, %a32, %b32, %c32", "i", 32,
         BYTES(distance(BYTE(a, i), BYTE(b, i))));
  ORACLE("vabsdiff2.s32.s32.s32.add %d32, %a32, %b32, %c32", "i", 32,
         c + distance(S16(a), S16(b)) + distance(S16(a >> 16), S16(b >> 16)));
  ORACLE("vsub4.s32.s32.u32.sat %d32, %a32, %b32, %c32", "i", 32,
         BYTES(CLAMP(SIGNED_BYTE(a, i) - BYTE(b, i), -128, 127)));
  ORACLE("vavrg4.s32.s32.s32 %d32, %a32, %b32, %c32", "i", 32,
         BYTES(lround((double)(SIGNED_BYTE(a, i) + SIGNED_BYTE(b, i)) / 2)));
  ORACLE("vmax4.u32.u32.u32 %d32.b20, %a32.b0123, %b32.b4444, %c32", "i", 32,
         BYTES(i % 2 ? BYTE(c, i) : MAX(BYTE(a, 3 - i), BYTE(b, 0))));
  ORACLE("vset4.s32.s32.le %d32, %a32, %b32, %c32", "i", 32,
         BYTES(SIGNED_BYTE(a, i) <= SIGNED_BYTE(b, i)));
  ORACLE("vadd.u32.s32.u32.sat %d32.h1, %a32.b2, %b32, %c32", "i", 32,
         CLAMP(SIGNED_BYTE(a, 2) + (int64_t)U32(b), 0, 0xFFFF) << 16 | (c & 0xFFFF));
  ORACLE("vshr.u32.u32.u32.clamp.add %d32, %a32, %b32, %c32", "isi", 32,
         (U32(a) >> MIN(b, 32)) + c);
}
