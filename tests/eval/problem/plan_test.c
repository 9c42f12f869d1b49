#include "eval/judge/plan.h"

#include <inttypes.h>

#include "eval/problem/shape.h"
#include "tests/eval/problem/sample.h"

static bool occupancy_by_threads(int *out, Device *device, Module *module, size_t entry,
                                 uint32_t threads, uint32_t shared_bytes, Error *err) {
  (void)device, (void)module, (void)entry, (void)shared_bytes, (void)err;
  *out = (int)(768 / threads);
  return true;
}

static const DeviceOps ops = {.occupancy = occupancy_by_threads};
static Device device = {&ops, .info.chip = {.arch = 90, .sm_count = 10, .shared_per_block = 1000}};

static const Param pointer = {PARAM_POINTER, 8, "float*"}, integer = {PARAM_SIGNED, 4, "int"};

static Loaded *load(const char *text, const Param *param) {
  Loaded *loaded = NEW(test_arena, Loaded, 1);
  const Kernel *kernel =
      kernel_parse(test_arena, (Source){"k.cu", text}, sample_problem(), &test_error);
  assert_ok(kernel);
  *loaded = (Loaded){kernel, kernel_defaults(kernel), .device = &device};
  loaded->functions = kernel_functions(test_arena, kernel, &loaded->tuning, &device.info.chip);
  for (size_t i = 0; i < loaded->functions.names.count; i++) {
    Entry entry = {.name = loaded->functions.names.items[i]};
    if (param) PUSH(test_arena, entry.params, *param);
    PUSH(test_arena, loaded->binary.entries, entry);
  }
  return loaded;
}

// The steps at rows = 64, cols = 100, as text. Every function takes `param`, or nothing.
static const char *plan(const char *text, const Param *param) {
  const Loaded *loaded = load(text, param);
  const Problem *problem = loaded->kernel->problem;
  Allocation memory[] = {{0xA, 51200}, {0xB, 51200}, {0xC, 256}};
  const Binding bindings[] = {
      {"x", .memory = &memory[0]}, {"y", .memory = &memory[1]}, {"s", .memory = &memory[2]}};
  Scope scope;
  Steps steps;
  assert_ok(
      workload_scope(&scope, test_arena, problem, &problem->workloads.items[0], 0, &test_error));
  if (!kernel_check_calls(loaded->kernel, &loaded->functions, &loaded->binary, &test_error) ||
      !plan_steps(&steps, test_arena, loaded, &scope, bindings, &test_error))
    return NULL;
  const Entry *entries = loaded->binary.entries.items;
  if (!entries) FAIL_TEST("nothing is launched");
  Buffer out = {.arena = test_arena};
  for (size_t i = 0; i < steps.count; i++) {
    const LaunchStep *s = &steps.items[i].launch;
    if (steps.items[i].kind == STEP_MEMSET)
      buffer_printf(&out, "zero %s; ", bindings[steps.items[i].memset.binding].name);
    else
      buffer_printf(&out, "%s %ux%u %u %u (%" PRIX64 "); ", entries[s->entry].name, s->grid.x,
                    s->grid.y, s->block.x, s->shared_bytes,
                    param ? *(const uint64_t *)s->args[0].bytes : 0);
  }
  return buffer_text(&out);
}

TEST(works_out_conditions_loops_and_choices) {
  assert_string_equal(
      plan("// @scratch s int32[rows]\n"
           "// @zero s\n"
           "// @zero y if cols % 8 == 0\n"
           "// @for i < 3\n"
           "// @for j < i\n"
           "// @launch f<<<dim3(i, j + 1), 32, 4 * cols>>>(j % 2 ? s : x)\n"
           "// @end\n"
           "// @end\n"
           "// @launch g<<<rows / 100, 0>>>(y)\n"
           "// @launch h<<<sm_count * occupancy, 256>>>(nullptr)\n",
           &pointer),
      "zero s; f 1x1 32 400 (A); f 2x1 32 400 (A); f 2x2 32 400 (C); h 30x1 256 0 (0); ");
}

TEST(template_arguments_become_values) {
  assert_contains(
      plan("// @tune B = 64\n// @launch f<float, cdiv(B, width), Pack<width>, true><<<1, 1>>>()",
           NULL),
      "f<float, 8, Pack< 8>, 1> ");
}

TEST(an_argument_takes_its_parameters_type) {
  const char *launch = "// @launch f<<<1, 1>>>(eps * 3)";
  assert_contains(plan(launch, &integer), "(1)");
  assert_contains(plan(launch, &(Param){PARAM_FLOAT, 4, "float"}), "(3FC00000)");
  assert_contains(plan(launch, &(Param){PARAM_FLOAT, 8, "double"}), "(3FF8000000000000)");
  assert_contains(plan(launch, &(Param){PARAM_HALF, 2, "half"}), "(3E00)");
  assert_contains(plan(launch, &(Param){PARAM_BOOL, 1, "bool"}), "(1)");
}

TEST(refuses_what_cannot_be_launched) {
  assert_fails(plan("// @launch f<<<1, 1>>>(x, y)", &pointer),
               "@launch gives `f` 2 arguments, but it takes 1 (float*)");
  assert_fails(plan("// @launch f<<<1, 1>>>(rows)", &pointer),
               "has the type float*, but `rows` is a number");
  assert_fails(plan("// @launch f<<<1, 1>>>(x)", &integer), "`x` is a buffer");
  assert_fails(plan("// @launch f<<<1, 1>>>(x + 4)", &pointer), "pass an offset");
  assert_fails(plan("// @launch f<<<1, 1>>>(1 << 31)", &integer),
               "is 2147483648, which does not fit");
  assert_fails(plan("// @launch f<<<dim3(1, 65536), 1>>>()", NULL), "the grid's y is 65536");
  assert_fails(plan("// @launch f<<<1, dim3(64, 32)>>>()", NULL), "the block has 2048 threads");
  assert_fails(plan("// @launch f<<<1, 1024>>>()", NULL), "cannot be launched");
  assert_fails(plan("// @launch f<<<1, 1, 1001>>>()", NULL), "1001 bytes of shared memory");
  assert_fails(plan("// @for i < 5000\n// @launch f<<<1, 1>>>()\n// @end", NULL),
               "at most 4096 launches");
  assert_fails(plan("// @for i < 1e18\n// @launch f<<<0, 1>>>()\n// @end", NULL),
               "the loops repeat more than");
}

TEST(refuses_clusters_and_cooperative_grids_that_do_not_fit) {
  assert_ok(plan("// @launch f<<<dim3(4, 3), 256>>>() cluster(2, 3) cooperative if rows", NULL));
  assert_fails(plan("// @launch f<<<5, 1>>>() cluster(2)", NULL), "does not divide the grid's 5");
  assert_fails(plan("// @launch f<<<5, 1>>>() cluster(0)", NULL), "the cluster's x is 0");
  assert_fails(plan("// @launch f<<<32, 1>>>() cluster(32)", NULL), "at most 16 blocks");
  assert_fails(plan("// @launch f<<<31, 256>>>() cooperative", NULL), "sm_count = 30 blocks");
}

// These buffers hold 8-byte elements.
static const char *plan_map(const char *map) {
  return plan(text_format(test_arena, "// @launch f<<<1, 1>>>(m)\n// @tensor_map m = %s", map),
              &(Param){PARAM_OTHER, TENSOR_MAP_BYTES, "CUtensorMap"});
}

TEST(refuses_tensor_maps_that_the_hardware_would) {
  assert_ok(plan_map("x[rows, cols] box[256, 16] swizzle 128"));
  assert_fails(plan_map("x[rows, cols - 1] box[8, 8]"), "a row has 792 bytes");
  assert_fails(plan_map("x[rows, cols] box[257, 8]"), "takes 1 to 256");
  assert_fails(plan_map("x[rows, cols] box[8, 1]"), "a row of the box has 8 bytes");
  assert_fails(plan_map("x[rows, cols] box[8, 8] swizzle 32"), "more than the swizzle");
  assert_fails(plan_map("x[rows, cols] box[8, 2] swizzle 16"), "0, 32, 64 or 128");
  assert_fails(plan_map("x[rows + 1, cols] box[8, 8]"), "covers 6500 elements");
  assert_fails(plan_map("rows[8] box[8]"), "needs a buffer");
  assert_fails(plan("// @tensor_map m = x[8] box[8]\n// @launch f<<<1, 1>>>(m)", &pointer),
               "not as float*");
}
