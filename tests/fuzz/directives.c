// A kernel file: its directives, down to the steps of a run; and the other readers of a
// kernel's text: those of `init`, `export` and the compiler.
#include <string.h>

#include "base/unicode.h"
#include "cmd/export/device_code.h"
#include "cmd/init/signature.h"
#include "eval/judge/plan.h"
#include "eval/lang/cuda/scan.h"
#include "eval/problem/shape.h"
#include "tests/fuzz/target.h"

static bool occupancy(int *out, UNUSED Device *device, UNUSED Module *module, UNUSED size_t entry,
                      uint32_t threads, UNUSED uint32_t shared_bytes, UNUSED Error *err) {
  *out = (int)(768 / threads);
  return true;
}

static const DeviceOps ops = {.occupancy = occupancy};
static Device device = {&ops, .info.chip = {.arch = 90, .sm_count = 4, .shared_per_block = 4096}};

static const Problem *softmax(void) {
  static Arena lasting;
  static const Problem *problem;
  Error err;
  if (!problem) problem = problem_load_bundled(&lasting, "softmax", &err);
  PROMISE(problem);
  return problem;
}

// With no compiler to ask, each function takes what its first launch gives it: two pointers, and
// then numbers of the kinds that follow `first_kind`.
static void declare(Loaded *loaded, Arena *arena, size_t first_kind) {
  static const Param pointer = {PARAM_POINTER, 8, "float*"};
  static const Param kinds[] = {{PARAM_SIGNED, 4, "int"},         {PARAM_UNSIGNED, 8, "size_t"},
                                {PARAM_FLOAT, 4, "float"},        {PARAM_BOOL, 1, "bool"},
                                {PARAM_HALF, 2, "half"},          {PARAM_SIGNED, 8, "long"},
                                {PARAM_OTHER, 128, "CUtensorMap"}};
  for (size_t i = 0; i < loaded->kernel->directives.count; i++) {
    const Directive *launch = &loaded->kernel->directives.items[i];
    size_t count = loaded->binary.entries.count;
    if (launch->kind != DIRECTIVE_LAUNCH || loaded->functions.of_directive[i] < count) continue;
    Entry entry = {.name = loaded->functions.names.items[count]};
    for (size_t j = 0; j < launch->args.count; j++)
      PUSH(arena, entry.params, j < 2 ? pointer : kinds[(first_kind + j) % COUNT(kinds)]);
    PUSH(arena, loaded->binary.entries, entry);
  }
}

static const Binding *bind(Arena *arena, const Kernel *kernel) {
  static Allocation memory = {.address = GIB, .size = GIB};
  size_t tensors = kernel->problem->tensors.count, count = tensors + kernel->scratch.count;
  Binding *bindings = NEW(arena, Binding, count);
  for (size_t i = 0; i < count; i++) {
    const Tensor *tensor =
        i < tensors ? &kernel->problem->tensors.items[i] : &kernel->scratch.items[i - tensors];
    bindings[i] = (Binding){tensor->name, tensor->dtype, tensor->access, &memory};
  }
  return bindings;
}

static void plan(Arena *arena, const Kernel *kernel) {
  Loaded loaded = {kernel, kernel_defaults(kernel), .device = &device};
  Scope numbers;
  Steps steps;
  Error err;
  if (!kernel_check_tuning(kernel, &loaded.tuning, &device.info.chip, &err)) return;
  loaded.functions = kernel_functions(arena, kernel, &loaded.tuning, &device.info.chip);
  declare(&loaded, arena, strlen(kernel->source.text));
  PROMISE(workload_scope(&numbers, arena, softmax(), softmax()->workloads.items, 0, &err));
  if (!kernel_check_calls(kernel, &loaded.functions, &loaded.binary, &err) ||
      !plan_steps(&steps, arena, &loaded, &numbers, bind(arena, kernel), &err))
    return;
  PROMISE(steps.count <= PLAN_MAX_STEPS);
}

static void retune(Arena *arena, const Kernel *kernel) {
  Tuning last = {0};
  Error err;
  for (size_t i = 0; i < kernel->tunables.count; i++) {
    const Tunable *tunable = &kernel->tunables.items[i];
    last.values[i] = tunable->values.items[tunable->values.count - 1];
  }
  Source source = {"tuned.cu", kernel_retune(arena, kernel, &last)};
  const Kernel *tuned = kernel_parse(arena, source, softmax(), &err);
  PROMISE(tuned && tuned->directives.count == kernel->directives.count);
  Tuning defaults = kernel_defaults(tuned);
  PROMISE(tuning_equal(tuned, &defaults, &last));
}

static bool run(Arena *arena, Str input) {
  Source source = {"k.cu", unicode_normalize(arena, unicode_repair(arena, input))};
  Signature signature;
  Error err;
  signature_read(&signature, arena, source, &err);
  device_code_adapt(&(DeviceCode){0}, arena, source, &err);
  const char *code = scan_code(arena, scan_without_line_directives(arena, source.text));
  PROMISE(strlen(code) == strlen(source.text));
  scan_definition(code, "BLOCK");
  const Kernel *kernel = kernel_parse(arena, source, softmax(), &err);
  if (!kernel) return false;
  plan(arena, kernel);
  retune(arena, kernel);
  return true;
}

static void seed(Seeds *seeds) {
  seeds_add_files(seeds, "tests/fuzz/seeds/directives.cu");
  seeds_add_files(seeds, "problems/*/seeds/*.cu");
  seeds_add_files(seeds, "tests/eval/corpus/{softmax,huge_rows}/honest/*.cu");
}

const Target fuzz_directives = {"directives", run, seed};
