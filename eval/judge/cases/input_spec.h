// input_spec.h: one set of inputs, named by all that it takes to make it again.
#pragma once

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

typedef struct {
  Workload workload;
  InputDistribution distribution;
  uint64_t seed;
  int damping;    // the flavour's scale is divided by 4 this many times, to stop an overflow
  uint64_t nudge; // as in a Fill
  size_t redrawn; // if not 0, the input before this index gets other values
} InputSpec;

// Of a draw's seed: one for each tensor, and after those the following.
enum { STREAM_SCALARS = MAX_TENSORS, STREAM_GENERATOR, STREAM_FIRST_NUDGE };

bool input_spec_equal(const Problem *problem, const InputSpec *a, const InputSpec *b);

// The axes and the scalars.
bool input_spec_scope(Scope *out, Arena *arena, const Problem *problem, const InputSpec *draw,
                      Error *err);

// For an input that no file fills.
bool input_spec_fill(Fill *out, const Problem *problem, const InputSpec *draw, size_t input,
                     const Scope *scope, Error *err);

// Whether flavours make any difference.
bool has_default_fills(const Problem *problem, const Settings *settings);

// "rows = 3, cols = 17, on inputs from a normal scaled by 100"
const char *input_spec_describe(Arena *arena, const Problem *problem, const InputSpec *draw);
