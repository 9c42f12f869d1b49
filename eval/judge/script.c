#include "eval/judge/script.h"

#include <math.h>
#include <string.h>

#include "eval/judge/budgets.h"
#include "eval/judge/windows.h"

// In warp instructions.
#define COST_OF_A_CALL 5000.0
#define FLOPS_IN_ONE 500.0
#define COST_OF_A_SECOND 2e6 // at the slowest

// An inputs.py is first tried without the inputs that are larger: most leave those alone.
#define SMALL_INPUT (8 * MIB)

Program script_program(Arena *arena, Script script, Device *device) {
  return (Program){script.file, script.view, device,
                   .script = arena_copy(arena, &script, sizeof script)};
}

double script_cost(double elements, double flops) {
  return COST_OF_A_CALL + elements + flops / FLOPS_IN_ONE;
}

double script_flops(const Script *script, const Scope *scope) {
  double flops;
  Error unused;
  return script->problem->flops && expr_real(&flops, script->problem->flops, scope, &unused) ? flops
                                                                                             : 0;
}

static double cost_of(const Script *script, const Array *tensors, const Scope *scope) {
  double elements = 0;
  for (size_t i = 0; i < script->view->tensors.count; i++)
    elements += (double)MAX(tensors[i].layout.span, tensors[i].layout.count);
  return script_cost(elements, script_flops(script, scope));
}

static void add_shape(Error *err, Arena *arena, const Problem *problem, const Scope *scope) {
  Shape shape = {0};
  for (size_t i = 0; i < problem->axes.count; i++)
    shape.axes[i] = scope_find(scope, str_of(problem->axes.items[i].name))->integer;
  error_set(err, ERROR_INPUT, "%s\nat %s", text_copy(arena, err->message),
            shape_spell(arena, problem, &shape));
}

const cJSON *script_call(SharedTensors *sheet, const char *function, const Scope *scope,
                         Error *err) {
  const Script *script = sheet->script;
  double least =
      script->interpreter->device->info.measured ? SECONDS_FOR_SCRIPT_ON_GPU : SECONDS_FOR_SCRIPT;
  double seconds = least + floor(cost_of(script, sheet->tensors, scope) / COST_OF_A_SECOND);
  if (json_is_true(sheet->request, "compiled")) seconds += SECONDS_FOR_TORCH_COMPILE;
  const cJSON *result = shared_tensors_call(sheet, function, seconds, err);
  if (!result && err->kind == ERROR_INPUT) add_shape(err, sheet->arena, script->problem, scope);
  return result;
}

static bool load_up_to(SharedTensors *out, Arena *arena, const Program *program, const Scope *scope,
                       const Binding *bindings, size_t largest, Error *err) {
  Array *tensors;
  if (!script_layouts(&tensors, arena, program->script, scope, err) ||
      !shared_tensors_open(out, arena, program->script, scope, tensors, largest, err))
    return false;
  for (size_t i = 0; i < program->problem->tensors.count; i++) {
    Allocation *memory = bindings[i].memory;
    if (tensors[i].data && bindings[i].access != ACCESS_OUTPUT &&
        !program->device->ops->read((char *)tensors[i].data, program->device, memory, 0,
                                    memory->size, err))
      return false;
  }
  return true;
}

bool script_load(SharedTensors *out, Arena *arena, const Program *program, const Scope *scope,
                 const Binding *bindings, uint8_t poison, Error *err) {
  if (!load_up_to(out, arena, program, scope, bindings, SIZE_MAX, err)) return false;
  for (size_t i = 0; i < program->problem->tensors.count; i++)
    if (bindings[i].access == ACCESS_OUTPUT && !out->tensors[i].layout.dense)
      memset((char *)out->tensors[i].data, poison, bindings[i].memory->size);
  return true;
}

bool script_store(const SharedTensors *sheet, const Program *program, const Binding *bindings,
                  Error *err) {
  for (size_t i = 0; i < program->problem->tensors.count; i++)
    if (sheet->tensors[i].data && bindings[i].access != ACCESS_INPUT &&
        !program->device->ops->write(program->device, bindings[i].memory, 0,
                                     array_bytes(&sheet->tensors[i]), err))
      return false;
  return true;
}

static bool generate_up_to(size_t largest, const Program *program, const Scope *scope,
                           const Binding *bindings, Error *err) {
  Arena arena = {0};
  SharedTensors sheet;
  bool ok = load_up_to(&sheet, &arena, program, scope, bindings, largest, err) &&
            script_call(&sheet, "roles.inputs", scope, err) &&
            script_store(&sheet, program, bindings, err);
  arena_free(&arena);
  return ok;
}

static bool generate(Arena *arena, const Program *program, const Scope *scope,
                     const Binding *bindings, Error *err) {
  const Binding *largest = bindings;
  for (size_t i = 0; i < program->problem->tensors.count; i++)
    if (bindings[i].memory->size > largest->memory->size) largest = &bindings[i];
  size_t size = largest->memory->size;
  size_t most = program->device->info.measured ? SIZE_MAX : (size_t)SIMULATED_BYTES;
  if (generate_up_to(SMALL_INPUT, program, scope, bindings, err)) return true;
  if (err->kind != ERROR_INPUT || size <= SMALL_INPUT) return false;
  if (generate_up_to(most, program, scope, bindings, err)) return true;
  return err->kind == ERROR_INPUT && size > most &&
         FAIL(err, ERROR_INPUT,
              "%s\nOn the simulator, an input of more than %g MB, as `%s` is here, has only a "
              "shape: give it a `fill`, or use a GPU",
              text_copy(arena, err->message), SIMULATED_BYTES / 1e6, largest->name);
}

static bool run_whole(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                      const Binding *bindings, uint8_t poison, Error *err) {
  bool checks = text_equal(program->script->role, "check");
  SharedTensors sheet;
  if (!script_load(&sheet, arena, program, scope, bindings, poison, err)) return false;
  const cJSON *result = script_call(&sheet, checks ? "roles.check" : "roles.answer", scope, err);
  finding_set(&out->finding, VERDICT_OK, "%s", json_string(result, "reason", ""));
  return result && script_store(&sheet, program, bindings, err);
}

// It is taken to read all of its inputs, unless some may be indices.
static bool estimate(Counters *out, Arena *arena, const Script *script, const Scope *scope,
                     Error *err) {
  Array *tensors;
  if (!script_layouts(&tensors, arena, script, scope, err)) return false;
  out->warp_instructions = (uint64_t)fmin(cost_of(script, tensors, scope), 0x1p62);
  uint64_t bytes = 0;
  for (size_t i = 0; i < script->view->tensors.count; i++) {
    if (script->view->tensors.items[i].access == ACCESS_OUTPUT) continue;
    if (!dtype_is_float(tensors[i].dtype)) return true;
    bytes += array_bytes(&tensors[i]).size;
  }
  out->global_load_bytes = out->dram_bytes = bytes;
  return true;
}

bool script_run(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                const Binding *bindings, const RunOptions *request, Error *err) {
  Arena scratch = {0};
  bool ok;
  if (request->mode == RUN_SAMPLE)
    ok = estimate(&out->counters, &scratch, program->script, scope, err);
  else if (request->mode == RUN_PROBE)
    ok = windows_probe(&out->spots, arena, program, scope, bindings, request, err);
  else if (text_equal(program->script->role, "inputs"))
    ok = generate(&scratch, program, scope, bindings, err);
  else
    ok = run_whole(out, &scratch, program, scope, bindings, request->poison, err);
  arena_free(&scratch);
  return ok;
}
