// input_spec.h: one set of inputs, named by all that it takes to make it again.
#pragma once

#include "eval/device/sim_ops.h"
#include "eval/numerics/tolerance_rule.h"
#include "eval/problem/shape.h"

// What the float inputs that have no `fill` of their own hold.
typedef enum {
  DISTRIBUTION_NORMAL,
  DISTRIBUTION_UNIFORM,
  DISTRIBUTION_LARGE,
  DISTRIBUTION_SMALL,
  DISTRIBUTION_SPIKY,
  DISTRIBUTION_COUNT
} InputDistribution;

// Values that real models produce and random numbers do not, in one of the inputs.
typedef enum {
  SPECIAL_NONE,
  SPECIAL_MASK,     // −∞, or an integer input's ignored label
  SPECIAL_SENTINEL, // a large negative number, over whole rows too
  SPECIAL_ZEROS,
  SPECIAL_OFFSET, // a large mean with a small spread
  SPECIAL_TIES,
  SPECIAL_PEAKS, // one very large value in each row
  SPECIAL_WIDE,  // huge and tiny magnitudes
  SPECIAL_SORTED,
  SPECIAL_TINY,  // the whole input scaled down, as gradients are
  SPECIAL_HUGE,  // or up, past the range of float16
  SPECIAL_MIXED, // several of those before SPECIAL_TINY, each in bands of rows
} SpecialKind;

// The powers of two that SPECIAL_TINY and SPECIAL_HUGE scale an input by.
enum { TINY_EXPONENT = -27, HUGE_EXPONENT = 20 };

typedef struct {
  SpecialKind kind;
  size_t input;
  bool sparse;    // a mask touches only the first row, and zeros leave part of a vector
  bool joint;     // every input that may hold zeros gets them, in the same places
  unsigned mixed; // of SPECIAL_MIXED: a bit for each of its kinds
} SpecialValues;

typedef struct {
  Workload workload;
  InputDistribution distribution;
  uint64_t seed;
  int damping;    // the distribution's scale is divided by 4 this many times, to stop an overflow
  uint64_t nudge; // if not 0, it seeds the inputs' nudges
  size_t redrawn; // if not 0, the input before this index gets other values
  SpecialValues special;
  SampledElements raised; // elements of float inputs that get extreme values
} InputSpec;

// The random streams of a spec's seed: one for each tensor, and then these.
enum {
  STREAM_SCALARS = MAX_TENSORS,
  STREAM_GENERATOR,
  STREAM_SCALE,
  STREAM_FIRST_NUDGE,
  STREAM_FIRST_SPECIAL = STREAM_FIRST_NUDGE + TOLERANCE_NUDGES
};

bool input_spec_equal(const Problem *problem, const InputSpec *a, const InputSpec *b);

// The axes and the scalars.
bool input_spec_scope(Scope *out, Arena *arena, const Problem *problem, const InputSpec *spec,
                      Error *err);

// The `nudge_seed` of an input.
uint64_t input_spec_nudge(const Problem *problem, const InputSpec *spec, size_t input);

// The Fill of an input that no file fills.
bool input_spec_fill(Fill *out, const Problem *problem, const InputSpec *spec, size_t input,
                     const Scope *scope, Error *err);

// What the `nth` of a spec's raised elements holds, in an input with this fill.
double input_spec_raised_value(const Fill *fill, size_t nth);

// Whether the input's dtype and its own `fill`, if it has one, allow the spec's special values.
bool input_spec_allows_special(const Problem *problem, const InputSpec *spec);

// Whether a spec's distribution makes any difference.
bool has_default_fills(const Problem *problem, const Settings *settings);

// "rows = 3, cols = 17, on inputs from a normal scaled by 100"
const char *input_spec_describe(Arena *arena, const Problem *problem, const InputSpec *spec);
