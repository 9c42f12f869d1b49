// Floating-point instructions against the host's wider arithmetic, rounded by definition.
#include <math.h>

#include "tests/eval/device/sim/oracle.h"

typedef long double Real;

typedef struct {
  int exponent_bits, fraction_bits;
} Format;

static const Format f64 = {11, 52}, f32 = {8, 23}, f16 = {5, 10}, bf16 = {8, 7}, e5m2 = {5, 2};

static Real value(uint64_t bits, Format format) {
  int top = (1 << format.exponent_bits) - 1, field = (int)(bits >> format.fraction_bits) & top;
  Real fraction = ldexpl(bits & (((uint64_t)1 << format.fraction_bits) - 1), -format.fraction_bits);
  Real magnitude = field < top ? ldexpl(fraction + (field > 0), MAX(field, 1) - top / 2)
                   : fraction  ? NAN
                               : INFINITY;
  return bits >> (format.exponent_bits + format.fraction_bits) & 1 ? -magnitude : magnitude;
}

// `to_whole` is rintl, truncl, floorl, ceill or roundl.
static Real rounded(Real x, Format format, Real (*to_whole)(Real)) {
  int bias = (1 << (format.exponent_bits - 1)) - 1;
  if (!x || !isfinite(x)) return x;
  int unit = MAX(ilogbl(x), 1 - bias) - format.fraction_bits;
  Real result = ldexpl(to_whole(ldexpl(x, -unit)), unit),
       largest = ldexpl(2 - ldexpl(1, -format.fraction_bits), bias);
  return fabsl(result) <= largest ? result
                                  : copysignl(to_whole(copysignl(0.9L, x)) ? INFINITY : largest, x);
}

// The signs of zeros are not compared.
static bool is_near(Real got, Real want, Real tolerance) {
  return got == want || (isnan(got) && isnan(want)) || fabsl(got - want) <= tolerance;
}

#define F(bits) value(bits, f32)
#define D(bits) value(bits, f64)
#define H(bits) value(bits, f16)
#define B(bits) value(bits, bf16)
#define ROUNDS(code, kinds, format, shift, to_whole, want)                                         \
  ORACLE_UNLESS(code, kinds, 64, ~trial->result,                                                   \
                is_near(value(got >> (shift), format), rounded(want, format, to_whole), 0))
#define NEAREST(code, kinds, format, want) ROUNDS(code, kinds, format, 0, rintl, want)
#define CLOSE(code, want, tolerance)                                                               \
  ORACLE_UNLESS(code, "f", 32, ~trial->result,                                                     \
                is_near(F(got), rounded(want, f32, rintl), (tolerance) + 0x1p-149))

static Real flushed(Real x) {
  return fabsl(x) < 0x1p-126 ? 0 : x;
}

// A sum that is too long even for a Real keeps a trace of what it lost, for the next rounding.
static Real sum(Real a, Real b) {
  Real near = a + b, part = near - a, lost = (a - (near - part)) + (b - part);
  bool even = fmodl(ldexpl(frexpl(near, &(int){0}), 64), 2) == 0;
  return isfinite(near) && lost && even ? nextafterl(near, copysignl(INFINITY, lost)) : near;
}

TEST(floats) {
  NEAREST("add.f32 %d32, %a32, %b32", "f", f32, sum(F(a), F(b)));
  NEAREST("fma.rn.f32 %d32, %a32, %b32, %c32", "f", f32, sum(F(a) * F(b), F(c)));
  ROUNDS("fma.rm.f32 %d32, %a32, %b32, %c32", "f", f32, 0, floorl, sum(F(a) * F(b), F(c)));
  ROUNDS("mul.rp.f32 %d32, %a32, %b32", "f", f32, 0, ceill, F(a) * F(b));
  ROUNDS("div.rz.f32 %d32, %a32, %b32", "f", f32, 0, truncl, F(a) / F(b));
  NEAREST("sqrt.rn.f32 %d32, %a32", "f", f32, sqrtl(F(a)));
  NEAREST("sub.ftz.f32 %d32, %a32, %b32", "f", f32, flushed(sum(flushed(F(a)), -flushed(F(b)))));
  NEAREST("mul.sat.f32 %d32, %a32, %b32", "f", f32, fminl(fmaxl(F(a) * F(b), 0), 1));
  NEAREST("max.f32 %d32, %a32, %b32", "f", f32, fmaxl(F(a), F(b)));
  NEAREST("min.NaN.f32 %d32, %a32, %b32", "f", f32,
          isunordered(F(a), F(b)) ? NAN : fminl(F(a), F(b)));
  ORACLE("min.f32 %d32, 0f00000000, 0f80000000", "f", 32, 0x80000000);
  NEAREST("copysign.f64 %d64, %a64, %b64", "d", f64, copysignl(D(b), a >> 63 ? -1 : 1));
  ROUNDS("add.rz.f64 %d64, %a64, %b64", "d", f64, 0, truncl, sum(D(a), D(b)));
  NEAREST("fma.rn.f64 %d64, %a64, %b64, %c64", "d", f64, fma(D(a), D(b), D(c)));
}

TEST(approximations_are_as_close_as_the_manual_says) {
  CLOSE("ex2.approx.f32 %d32, %a32", exp2l(F(a)), exp2l(F(a)) * 0x1p-22);
  CLOSE("lg2.approx.f32 %d32, %a32", log2l(F(a)), 0x1p-22);
  CLOSE("tanh.approx.f32 %d32, %a32", tanhl(F(a)), fabsl(tanhl(F(a))) * 0x1p-11);
  CLOSE("rsqrt.approx.f32 %d32, %a32", 1 / sqrtl(F(a)), 0x1p-22 / sqrtl(F(a)));
}

TEST(pairs_of_halves) {
  ROUNDS("fma.rn.f16x2 %d32, %a32, %b32, %c32", "h", f16, 16, rintl,
         sum(H(a >> 16) * H(b >> 16), H(c >> 16)));
  NEAREST("fma.rn.bf16x2 %d32, %a32, %b32, %c32", "b", bf16, sum(B(a) * B(b), B(c)));
  NEAREST("fma.rn.relu.f16 %d16, %a16, %b16, %c16", "h", f16,
          H(a) * H(b) + H(c) < 0 ? 0 : sum(H(a) * H(b), H(c)));
  NEAREST("add.f16x2 %d32, %a32, %b32", "h", f16, H(a) + H(b));
  NEAREST("mul.bf16 %d16, %a16, %b16", "b", bf16, B(a) * B(b));
  ORACLE("neg.f16x2 %d32, %a32", "h", 32, a ^ 0x80008000);
  ORACLE("set.gt.f16x2.f16x2 %d32, %a32, %b32", "h", 32,
         (H(a) > H(b)) * 0x3C00 + (H(a >> 16) > H(b >> 16)) * 0x3C000000);
}

TEST(comparisons) {
  ORACLE("set.ltu.u32.f32 %d32, %a32, %b32", "f", 32, -!(F(a) >= F(b)));
  ORACLE("set.geu.u32.f32 %d32, %a32, %b32", "f", 32, -!(F(a) < F(b)));
  ORACLE("set.ne.u32.f64 %d32, %a64, %b64", "d", 32, -islessgreater(D(a), D(b)));
  ORACLE("set.ge.u32.f64 %d32, %a64, %b64", "d", 32, -(D(a) >= D(b)));
  ORACLE("set.nan.u32.f32 %d32, %a32, %b32", "f", 32, -isunordered(F(a), F(b)));
  ORACLE("testp.finite.f64 %p, %a64; selp.b32 %d32, 1, 0, %p", "d", 32, isfinite(D(a)) != 0);
  ORACLE("testp.subnormal.f32 %p, %a32; selp.b32 %d32, 1, 0, %p", "f", 32, F(a) && !flushed(F(a)));
}

static int64_t clamped(Real x, Real low, Real high) {
  return isnan(x) ? 0 : (int64_t)fminl(fmaxl(x, low), high);
}

static Real e4m3(uint64_t bits) {
  int field = bits >> 3 & 15;
  Real magnitude =
      (bits & 0x7F) == 0x7F ? NAN : ldexpl((bits & 7) / 8.0L + (field > 0), MAX(field, 1) - 7);
  return bits & 0x80 ? -magnitude : magnitude;
}

static Real to_e4m3(Real x) {
  if (isnan(x) || fabsl(x) >= 448) return isnan(x) ? x : copysignl(448, x);
  return fabsl(x) < 0x1p-6 ? rintl(x * 512) / 512 : rounded(x, (Format){8, 3}, rintl);
}

TEST(conversions) {
  NEAREST("cvt.f32.f16 %d32, %a16", "h", f32, H(a));
  NEAREST("cvt.rn.f16x2.f32 %d32, %a32, %b32", "f", f16, F(b));
  ROUNDS("cvt.rn.bf16x2.f32 %d32, %a32, %b32", "f", bf16, 16, rintl, F(a));
  ROUNDS("cvt.rz.f16.f32 %d16, %a32", "f", f16, 0, truncl, F(a));
  NEAREST("cvt.rn.f16.f64 %d16, %a64", "d", f16, D(a));
  ROUNDS("cvt.rp.f32.f64 %d32, %a64", "d", f32, 0, ceill, D(a));
  NEAREST("cvt.rna.tf32.f32 %d32, %a32", "f", f32, rounded(F(a), (Format){8, 10}, roundl));
  NEAREST("cvt.rmi.f32.f32 %d32, %a32", "f", f32, floorl(F(a)));
  NEAREST("cvt.rn.f32.u32 %d32, %a32", "i", f32, a & UINT32_MAX);
  ROUNDS("cvt.rm.f32.s64 %d32, %a64", "i", f32, 0, floorl, (int64_t)a);
  NEAREST("cvt.rn.f64.u64 %d64, %a64", "i", f64, a);
  ORACLE("cvt.rni.s32.f32 %d32, %a32", "f", 32, clamped(rintl(F(a)), INT32_MIN, INT32_MAX));
  ORACLE("cvt.rzi.u32.f32 %d32, %a32", "f", 32, clamped(F(a), 0, UINT32_MAX));
  ORACLE("cvt.rni.sat.s8.f32 %d32, %a32", "f", 32, clamped(rintl(F(a)), -128, 127));
  ORACLE("cvt.rpi.s64.f64 %d64, %a64", "d", 64,
         isnan(D(a)) ? INT64_MIN : clamped(ceill(D(a)), INT64_MIN, INT64_MAX));
}

TEST(floats_of_eight_bits) {
  ORACLE_UNLESS("cvt.rn.satfinite.e4m3x2.f32 %d16, %a32, %b32", "f", 16, ~trial->result,
                is_near(e4m3(got >> 8), to_e4m3(F(a)), 0) && is_near(e4m3(got), to_e4m3(F(b)), 0));
  ROUNDS("cvt.rn.f16x2.e4m3x2 %d32, %a16", "i", f16, 16, rintl, e4m3(a >> 8));
  NEAREST("cvt.rn.satfinite.e5m2x2.f16x2 %d16, %a32", "h", e5m2,
          fabsl(H(a)) > 57344 ? copysignl(57344, H(a)) : H(a));
}

static Real signed_like_the_product(Real magnitude, uint64_t a, uint64_t b, int sign) {
  return (a ^ b) >> sign & 1 ? -magnitude : magnitude;
}

TEST(magnitudes_and_signs) {
  NEAREST("max.xorsign.abs.f32 %d32, %a32, %b32", "f", f32,
          signed_like_the_product(fmaxl(fabsl(F(a)), fabsl(F(b))), a, b, 31));
  ROUNDS("min.NaN.xorsign.abs.f16x2 %d32, %a32, %b32", "h", f16, 16, rintl,
         isunordered(H(a >> 16), H(b >> 16))
             ? NAN
             : signed_like_the_product(fminl(fabsl(H(a >> 16)), fabsl(H(b >> 16))), a, b, 31));
  NEAREST("neg.ftz.f16x2 %d32, %a32", "h", f16, fabsl(H(a)) < 0x1p-14 ? 0 : -H(a));
  NEAREST("cvt.rn.relu.f16x2.e5m2x2 %d32, %a16", "i", f16, value(a, e5m2) < 0 ? 0 : value(a, e5m2));
}

static Real high_word(uint64_t bits) {
  return fabsl(D(bits)) < 0x1p-1022 ? copysignl(0, D(bits)) : D(bits >> 32 << 32);
}

TEST(quick_reciprocals_of_doubles_have_only_a_high_word) {
  ORACLE_UNLESS("rcp.approx.ftz.f64 %d64, %a64", "d", 64, ~trial->result,
                !(got << 32) &&
                    is_near(D(got), 1 / high_word(a), 0x1p-20 / fabsl(high_word(a)) + 0x1p-1022));
  ORACLE_UNLESS("rsqrt.approx.ftz.f64 %d64, %a64", "d", 64, ~trial->result,
                !(got << 32) &&
                    is_near(D(got), 1 / sqrtl(high_word(a)), 0x1p-20 / sqrtl(high_word(a))));
}

TEST(what_blackwell_adds) {
  NEAREST("max.f32 %d32, %a32, %b32, %c32", "f", f32, fmaxl(fmaxl(F(a), F(b)), F(c)));
  NEAREST("min.abs.f32 %d32, %a32, %b32, %c32", "f", f32,
          fminl(fminl(fabsl(F(a)), fabsl(F(b))), fabsl(F(c))));
  NEAREST("fma.rn.f32.bf16 %d32, %a16, %b16, %c32", "bbf", f32, sum(B(a) * B(b), F(c)));
  NEAREST("sub.f32.f16 %d32, %a16, %b32", "hf", f32, sum(H(a), -F(b)));
  ROUNDS("mov.b64 %a64, {%b32, %a32}; mov.b64 %c64, {%a32, %c32}; mul.f32x2 %d64, %a64, %c64", "f",
         f32, 32, rintl, F(a) * F(c));
}
