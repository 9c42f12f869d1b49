// tolerance_rule.h: when an element of an output is right. docs/judge.md gives the reasons.
//
//   |got − want| ≤ rtol·(|want| + S) + step + D
//
// For a tensor that is updated in place, `want` and S are of the change, and an ulp is added.
#ifndef KERNELITE_TOLERANCE_RULE_H
#define KERNELITE_TOLERANCE_RULE_H

#ifndef KERNELITE_ELEMENT_H
#include "eval/numerics/element.h"
#endif

// S covers this many more draws if the output has fewer than TOLERANCE_ENOUGH_ELEMENTS, and D is
// the largest move in this many runs on nudged inputs.
enum { TOLERANCE_POOLED_DRAWS = 16, TOLERANCE_ENOUGH_ELEMENTS = 1 << 14, TOLERANCE_NUDGES = 32 };

// How many values have each exponent of a double. Bin 0 holds the zeros.
enum { BIN_INFINITY = 2047, BIN_NAN, BIN_COUNT };
typedef struct {
  Bits64 bins[BIN_COUNT];
} Magnitudes;

NUMERIC int magnitude_bin(double value) {
  return (int)(double_to_bits(value) >> 52 & 2047) + (value != value);
}

NUMERIC Bits64 magnitudes_between(const Magnitudes *magnitudes, int first, int last) {
  Bits64 count = 0;
  for (int bin = first; bin <= last && bin < BIN_INFINITY; bin++) count += magnitudes->bins[bin];
  return count;
}

// The root mean square of the values up to bin `last`, each taken as √2 times its power of two.
NUMERIC double magnitudes_rms(const Magnitudes *magnitudes, int last) {
  while (last && !magnitudes->bins[last]) last--;
  double squares = 0; // in units of the last bin's, so that a float64 cannot overflow them
  for (int bin = 1; bin <= last; bin++) squares = squares / 4 + (double)magnitudes->bins[bin];
  double count = (double)magnitudes_between(magnitudes, 0, last);
  return last ? double_from_bits((Bits64)last << 52) * sqrt(2 * squares / count) : 0;
}

// S: the root mean square of the finite values, without sentinels such as -1e9 and a few huge
// outputs. Those lie above the lowest cluster of values that has a nearly empty gap over it.
NUMERIC double tolerance_scale(const Magnitudes *magnitudes) {
  enum { CLUSTER_BINS = 8, FEWEST_IN_CLUSTER = 16, GAP_BINS = 6, GAP_RARITY = 256 };
  // A cluster this many bins below both 1 and the other values may be the rounding errors of zeros.
  enum { NOISE_BINS = 14 };
  double of_all = magnitudes_rms(magnitudes, BIN_INFINITY - 1);
  int first = magnitude_bin(of_all < 1 ? of_all : 1) - NOISE_BINS;
  for (int last = first; first > CLUSTER_BINS && last < magnitude_bin(of_all); last++) {
    Bits64 cluster = magnitudes_between(magnitudes, last - CLUSTER_BINS + 1, last);
    if (cluster >= FEWEST_IN_CLUSTER &&
        magnitudes_between(magnitudes, last + 1, last + GAP_BINS) <= cluster / GAP_RARITY &&
        2 * cluster >= magnitudes_between(magnitudes, 1, last))
      return magnitudes_rms(magnitudes, last);
  }
  return of_all;
}

// The terms that are the same for every element of a tensor.
typedef struct {
  double rtol;
  double least;   // rtol·S + step
  double epsilon; // an ulp of 1 for a float that is updated in place, and otherwise 0
} ToleranceTerms;

// `rtol` and `atol` are the problem's, or NaN where it gives none. `scale` is S.
NUMERIC ToleranceTerms tolerance_terms_of(ElementFormat format, double rtol, double atol,
                                          double scale, bool in_place) {
  if (rtol != rtol) rtol = format.rtol;
  ToleranceTerms terms = {rtol, (atol != atol ? rtol * scale : atol) + format.step, 0};
  if (in_place) terms.epsilon = element_epsilon(format);
  return terms;
}

// Whether D applies: not to indices, nor where the problem gives a tolerance of zero.
NUMERIC bool tolerance_uses_spread(ElementFormat format, double rtol, double atol) {
  return (format.fraction_bits || format.size < 4) && (rtol != 0 || atol > 0);
}

// What S and D are measured on. `before` is 0 unless the tensor is updated in place.
NUMERIC double tolerance_target(double want, double before) {
  return want - (double_is_finite(before) ? before : 0);
}

// D for an element, after a run on nudged inputs that moved its target from `target` to `moved`.
NUMERIC double tolerance_spread(double spread, double target, double moved) {
  double distance = fabs(target - moved);
  return double_is_finite(distance) && distance > spread ? distance : spread;
}

// The right-hand side of the rule. It is 0 where `want` is not finite.
NUMERIC double tolerance_bound(ToleranceTerms terms, double want, double before, double spread) {
  double bound = rounded_product(terms.rtol, fabs(tolerance_target(want, before))) + terms.least +
                 spread + rounded_product(terms.epsilon, power_of_two_below(want));
  return double_is_finite(want) ? bound : 0;
}

// |got − want|. Equal infinities are 0 apart, and so are two NaNs. Any other NaN is within no
// bound.
NUMERIC double tolerance_distance(double got, double want) {
  return got == want || (got != got && want != want) ? 0 : fabs(got - want);
}

// The left-hand side of the rule, from two elements' bits, since a double cannot hold every int64.
NUMERIC double tolerance_error(ElementFormat format, Bits64 got, Bits64 want) {
  if (format.size == 8 && !format.fraction_bits)
    return (double)((long long)got > (long long)want ? got - want : want - got);
  return tolerance_distance(element_decode(format, got), element_decode(format, want));
}

#endif
