// The full run: on several cores, through its caches of accesses, and at its limits.
#include <string.h>

#include "tests/eval/device/sim/cases.h"

enum { BLOCKS = 4096, N = 32 * BLOCKS, Y = 1, Z = 2 };

typedef struct {
  SimResult result;
  const int *y, *z;
} FullOutcome;

static const char KERNELS[] =
    "apart in_place add_floats take_tickets read_the_last overwrite read_a_sum stray stray_lane "
    "stray_high_word stray_shared misalign work_until_told hoard give_enough give_too_few";

static void prepare(Rig *rig) {
  rig_load(rig, test_read("tests/eval/device/sim/kernels/cores.cu"), KERNELS);
  rig_bind(rig, "x", ACCESS_INPUT, N);
  rig_bind(rig, "y", ACCESS_OUTPUT, N);
  rig_bind(rig, "z", ACCESS_INOUT, N);
}

// `z` starts as a fill on an even number of cores, and as written bytes on an odd one.
static FullOutcome run(Rig *rig, const char *kernel, uint32_t blocks, uint32_t threads, int cores) {
  Device *device = rig->device;
  const Binding *tensors = rig->bindings.items;
  size_t entry = 0;
  for (const char *at = strstr(KERNELS, kernel); at > KERNELS; at--) entry += *at == ' ';
  assert_ok(device->ops->fill(device, tensors[Z].memory,
                              &(Fill){DTYPE_INT32, FILL_UNIFORM, .scale = 9}, &test_error));
  Str bytes = {(const char *)rig_read(rig, Z), N * sizeof(int)};
  if (cores % 2) assert_ok(device->ops->write(device, tensors[Z].memory, 0, bytes, &test_error));
  rig->steps.count = 0;
  rig_launch(
      rig, entry, blocks, threads,
      ARGS(tensors[0].memory->address, tensors[Y].memory->address, tensors[Z].memory->address, N));
  FullOutcome outcome;
  device->sim->run_full(&outcome.result, test_arena, device, rig_request(rig),
                        (FullRun){.cores = cores});
  outcome.y = rig_read(rig, Y);
  outcome.z = rig_read(rig, Z);
  return outcome;
}

SIM_TEST(any_number_of_cores_gives_the_values_and_the_time_of_one) {
  static const char *const kernels[] = {"apart",         "in_place",  "add_floats", "take_tickets",
                                        "read_the_last", "overwrite", "read_a_sum"};
  prepare(rig);
  for (size_t i = 0; i < COUNT(kernels); i++) {
    FullOutcome one = run(rig, kernels[i], BLOCKS, 32, 1);
    assert_true(one.result.time_us > 0);
    for (int cores = 2; cores <= 5; cores++) {
      FullOutcome many = run(rig, kernels[i], BLOCKS, 32, cores);
      assert_near(many.result.time_us, one.result.time_us, 0);
      assert_memory_equal(&many.result.counters, &one.result.counters, sizeof(Counters));
      assert_memory_equal(many.y, one.y, N * sizeof(int));
      assert_memory_equal(many.z, one.z, N * sizeof(int));
    }
  }
}

SIM_TEST(the_first_bad_access_is_found_after_many_good_ones) {
  static const char *const cases[][2] = {
      {"stray", "thread 0 of block 2048 reads `x[131072]`"},
      {"stray_lane", "thread 25 of block 4095 writes `y[131072]`"},
      {"stray_high_word", "thread 25 of block 4095 writes `y[1073872889]`"},
      {"stray_shared", "thread 31 of block 4095 reads shared `first[32]`"},
      {"misalign", "thread 0 of block 4000 reads 4 bytes at `x[128000]`, which is misaligned"}};
  prepare(rig);
  for (size_t i = 0; i < COUNT(cases); i++)
    for (int cores = 1; cores <= 3; cores += 2)
      assert_contains(run(rig, cases[i][0], BLOCKS, 32, cores).result.finding.message, cases[i][1]);
}

SIM_TEST(a_loop_that_polls_while_it_works_is_no_deadlock) {
  prepare(rig);
  assert_true(run(rig, "work_until_told", 1, 32, 1).result.time_us > 0);
}

SIM_TEST(resident_blocks_that_need_too_much_memory_cut_the_run_short) {
  prepare(rig);
  SimResult result = run(rig, "hoard", 2, 1024, 1).result;
  assert_verdict(&result.finding, VERDICT_OK);
  assert_true(result.cut_short && result.lacking_bytes > 0);
}

SIM_TEST(a_warp_waits_for_the_registers_that_others_give_up) {
  prepare(rig);
  assert_int_equal(run(rig, "give_enough", 1, 384, 1).y[255], 1);
  SimResult result = run(rig, "give_too_few", 1, 384, 1).result;
  assert_verdict(&result.finding, VERDICT_TIMEOUT);
  assert_contains(result.finding.message, "`setmaxnreg` waits for 232 registers");
}
