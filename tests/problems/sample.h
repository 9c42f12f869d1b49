// sample.h: one run of a bundled problem's reference on the simulator, for a test to work out again
// on the host. Tensors are doubles in row-major order, and live until the test ends.
//
//   Sample *s = sample_run("relu", "n = 37");
//   const double *x = sample_input(s, "x");
//   double *y = sample_expect(s, "y");
//   … fill in y …
//   sample_compare(s);
#pragma once

#include <math.h>

#include "tests/support/test.h"

typedef struct Sample Sample;

// `name` is the problem's. `shape` gives every free axis, as shape_format does. The inputs are
// drawn as for a timed run.
Sample *sample_run(const char *name, const char *shape);
Sample *sample_run_with_seed(const char *name, const char *shape, uint64_t seed);

// An axis; a scalar.
int sample_axis(const Sample *sample, const char *name);
double sample_scalar(const Sample *sample, const char *name);

// What an input held before the run.
double *sample_input(const Sample *sample, const char *name);

// What the reference left in a tensor that it writes.
const double *sample_output(const Sample *sample, const char *name);

// Zeros, for the test to replace with what the reference should have left there.
double *sample_expect(Sample *sample, const char *name);

// Fails the test unless every tensor that the reference writes is as expected, to within a few of
// its dtype's last places: far closer than the judge asks of a kernel.
void sample_compare(const Sample *sample);

// Whether the problem's check.cu would accept the expected values from a kernel.
bool sample_is_accepted(Sample *sample);
