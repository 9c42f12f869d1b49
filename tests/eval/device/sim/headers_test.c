// What CUDA's headers make of halves, bfloat16 and fp8 on the device, against their host versions.
#include "tests/eval/device/sim/cases.h"
#include "tests/eval/device/sim/oracle.h"

// From kernels/headers.cu: the text of each and the kinds of its operands, up to a NULL.
extern const char *const header_expressions[][2];
unsigned long long header_evaluate(int which, unsigned long long a, unsigned long long b);

static void compare_with_the_host(Rig *rig, int arch) {
  rig->device->info.chip.arch = arch;
  const char *source = test_read("tests/eval/device/sim/kernels/headers.cu");
  Oracle *oracle = oracle_open(rig_compile(rig, source, "on_the_device")->ptx);
  for (int i = 0; header_expressions[i][0]; i++)
    FOR_TRIALS (trial, oracle_run(oracle, header_expressions[i][0], i, header_expressions[i][1])) {
      uint64_t wanted = header_evaluate(i, trial->a, trial->b);
      if (trial->result != wanted) oracle_fail(header_expressions[i][0], trial, wanted);
    }
}

SIM_TEST(ampere_agrees_with_the_host) {
  compare_with_the_host(rig, 80);
}

SIM_TEST(hopper_agrees_with_the_host) {
  compare_with_the_host(rig, 90);
}
