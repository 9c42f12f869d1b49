// cases.h: tests on the simulator, and kernel files that say what they expect of it.
#pragma once

#include "tests/eval/device/rig.h"

#define SIM_TEST(name) RIG_TEST(name, rig_register(#name, name, RIG_SIM, ""))

enum { CASE_ELEMENTS = 256 };

// Runs each kernel of a file in tests/eval/device/sim/kernels that follows a line such as
//
//   // 2 x 64: race: thread 0 reads what
//   CASE(name[, attributes]) {
//
// with that grid and block, and wants that verdict and those words. A case has `x`, an input that
// holds 0, 1, 2, …, the output `y`, the scratch buffer `z`, and `n`, their length. Three lines of
// macros come before the file, and count in the messages.
void cases_run(Rig *rig, const char *file);
