// scalar.h: the arithmetic of one lane, mostly without branches, so that loops over it vectorise.
#pragma once

#include <math.h>
#include <string.h>

#include "base/macros.h"

static inline uint32_t float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float as_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint64_t double_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double as_double(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint32_t truth(bool condition) {
  return condition ? UINT32_MAX : 0;
}

typedef struct {
  uint32_t low, high;
} Two;

static inline Two two(uint32_t low, uint32_t high) {
  return (Two){low, high};
}

static inline Two add_words(Two a, Two b) {
  return two(a.low + b.low, a.high + b.high + (a.low + b.low < a.low));
}

static inline Two shift_left(Two a, uint32_t count) {
  uint32_t low = a.low << (count & 31), high = a.high << (count & 31) | a.low >> 1 >> (~count & 31);
  return two(low & truth(count < 32), (high & truth(count < 32)) | (low & truth(count - 32 < 32)));
}

static inline Two multiply_add(Two a, Two b, Two c) {
  uint32_t low = a.low * b.low + c.low, high = (uint32_t)((uint64_t)a.low * b.low >> 32);
  return two(low, high + a.low * b.high + a.high * b.low + c.high + (low < c.low));
}

static inline uint32_t pick_byte(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t byte = (selector & 4 ? high : low) >> (selector & 3) * 8 & 0xFF;
  return selector & 8 ? (byte >> 7) * 0xFF : byte;
}

static inline uint32_t permute(uint32_t low, uint32_t high, uint32_t selectors) {
  return pick_byte(low, high, selectors) | pick_byte(low, high, selectors >> 4) << 8 |
         pick_byte(low, high, selectors >> 8) << 16 | pick_byte(low, high, selectors >> 12) << 24;
}

static inline uint64_t reverse(uint64_t x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0F0F0F0F0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F0F0F0F0F));
}

// PTX's `fns`: the place of the nth set bit, counting up or down from `start`.
static inline uint32_t nth_bit(uint32_t mask, uint32_t start, int32_t n) {
  if (!n) return start < 32 && mask >> start & 1 ? start : UINT32_MAX;
  int32_t step = n > 0 ? 1 : -1;
  for (uint32_t place = start; place < 32; place += step)
    if (mask >> place & 1 && !(n -= step)) return place;
  return UINT32_MAX;
}

// A double's quotient is exact enough, and vectorises.
static inline uint32_t divide(int32_t a, int32_t b) {
  double divisor = (uint32_t)b + 1 <= 1 ? 1 : b;
  uint32_t quotient = (uint32_t)(int32_t)(a / divisor);
  return !b ? UINT32_MAX : b == -1 ? -quotient : quotient;
}

static inline uint32_t divide_unsigned(uint32_t a, uint32_t b) {
  double dividend = (int32_t)(a ^ 1U << 31) + 0x1p31,
         divisor = (int32_t)(MAX(b, 2) ^ 1U << 31) + 0x1p31;
  uint32_t quotient = (int32_t)(dividend / divisor);
  return !b ? UINT32_MAX : b == 1 ? a : quotient;
}

static inline int32_t truncate_float(float x) {
  int32_t whole = (int32_t)(fabsf(x) < 0x1p31F ? x : 0);
  return x >= 0x1p31F ? INT32_MAX : x <= -0x1p31F ? INT32_MIN : whole;
}

// A sum whose last bit is set if it is inexact, so that rounding it again to 16 bits is right.
static inline float add_to_odd(double a, double b) {
  double sum = a + b, part = sum - a;
  float near = (float)sum;
  double error = (sum - near) + ((a - (sum - part)) + (b - part));
  uint32_t bits = float_bits(near);
  float sign = (float)(error * 0x1p200) * near;
  bool inexact = (fabs(error) > 0) & (fabsf(near) < INFINITY);
  return as_float(inexact ? (bits - (sign < 0)) | 1 : bits);
}

static inline float widen_half(uint32_t half) {
  uint32_t magnitude = half & 0x7FFF, moved = magnitude << 13;
  uint32_t subnormal = float_bits((float)(int32_t)magnitude * 0x1p-24F);
  uint32_t bits = magnitude < 0x400 ? subnormal : moved + ((magnitude < 0x7C00 ? 112 : 224) << 23);
  return as_float(bits | (half & 0x8000) << 16 | (magnitude > 0x7C00) << 22);
}

// Its bits are those of a half that is 2⁸ times smaller.
static inline float widen_e4m3(uint32_t byte) {
  return (byte & 0x7F) == 0x7F ? NAN : widen_half((byte & 0x80) << 8 | (byte & 0x7F) << 7) * 256;
}

static inline uint32_t narrow_to_half(float x) {
  uint32_t magnitude = float_bits(x) & INT32_MAX;
  // Beside a half, a float's last place is the smallest subnormal of 16 bits.
  uint32_t subnormal = float_bits(fabsf(x) + 0.5F) - float_bits(0.5F);
  uint32_t normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  uint32_t bits = magnitude < 113 << 23 ? subnormal : MIN(normal, 0x7C00);
  return x != x ? 0x7FFF : bits | (float_bits(x) >> 16 & 0x8000);
}

static inline uint32_t narrow_to_bfloat(uint32_t bits) {
  return (bits & INT32_MAX) > 0x7F800000 ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Within two ulps, as the hardware is, and the same on every host, as libm is not.
static inline float power_of_two(float x) {
  float bounded = x > 129 ? 129 : x > -160 ? x : -160;
  float shifted = bounded + 0x1.8p23F, t = bounded - (shifted - 0x1.8p23F);
  float series = fmaf(t, fmaf(t, 0.000154614447F, 0.00134004280F), 0.00961805668F);
  series = fmaf(t, fmaf(t, fmaf(t, fmaf(t, series, 0.0555032721F), 0.240226509F), 0.693147207F), 1);
  int32_t whole = (int32_t)(float_bits(shifted) - float_bits(0x1.8p23F)), first = whole >> 1,
          second = whole - first;
  return x != x ? x : series * as_float((first + 127) << 23) * as_float((second + 127) << 23);
}

static inline float hyperbolic_tangent(float x) {
  float square = x * x, far = 1 - 2 / (power_of_two(fabsf(x) * (float)(2 * M_LOG2E)) + 1);
  float near = x * (1 - square * (1.0F / 3 - square * (2.0F / 15 - square * (17.0F / 315))));
  return fabsf(x) < 0.2F ? near : copysignf(far, x);
}

// The sine, `quarters` quarter turns further on. Like the hardware's, it is exact only for angles
// of moderate size.
static inline float sine(float x, uint32_t quarters) {
  float turns = x * (float)M_2_PI, shifted = (fabsf(turns) < 0x1p22F ? turns : 0) + 0x1.8p23F;
  float whole = shifted - 0x1.8p23F, t = fabsf(turns) < 0x1p22F ? x : x - x;
  t = fmaf(whole, 0x1.777A5Cp-25F, fmaf(whole, -0x1.921FB6p0F, t));
  float s = t * t;
  float odd = t + t * s * (-1.0F / 6 + s * (1.0F / 120 + s * (-1.0F / 5040 + s * (1.0F / 362880))));
  float even = 1 + s * (-0.5F + s * (1.0F / 24 + s * (-1.0F / 720 + s * (1.0F / 40320))));
  uint32_t quadrant = float_bits(shifted) + quarters;
  return as_float(float_bits(quadrant & 1 ? even : s ? odd : t) ^ quadrant >> 1 << 31);
}

// To base 2, from the series of atanh.
static inline float logarithm(float x) {
  bool tiny = x < 0x1p-126F;
  uint32_t bits = float_bits(tiny ? x * 0x1p23F : x);
  int32_t exponent = (int32_t)(bits - 0x3F3504F3) >> 23;
  double near_one = as_float(bits - ((uint32_t)exponent << 23));
  double t = (near_one - 1) / (near_one + 1), s = t * t;
  double high = 1.0 / 9 + s * (1.0 / 11 + s * (1.0 / 13 + s * (1.0 / 15)));
  double series = 1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * high)));
  float result = (float)(exponent - (tiny ? 23 : 0) + 2 * M_LOG2E * t * series);
  return x > 0 && x < INFINITY ? result : x == 0 ? -INFINITY : x > 0 ? x : NAN;
}
