#include "eval/judge/device_tensors.h"

#include "base/rng.h"

void device_tensors_clear(DeviceTensors *stage) {
  arena_free(&stage->arena);
  stage->ready = false;
}

bool device_read_first(Array *out, Arena *arena, Device *device, Allocation *memory, Array like,
                       uint64_t most, Error *err) {
  if (like.layout.dense && like.layout.count > most) {
    like.layout = (Layout){.rank = 1, .dims = {(int64_t)most}};
    layout_finish(&like.layout, false);
  }
  size_t size = array_bytes(&like).size;
  char *data = NEW(arena, char, size);
  *out = like;
  out->data = data;
  return device->ops->read(data, device, memory, 0, size, err);
}

bool device_tensors_read(Array *out, Arena *arena, DeviceTensors *stage, size_t tensor,
                         Error *err) {
  return device_read_first(out, arena, stage->device, stage->bindings[tensor].memory,
                           stage->tensors[tensor], EVERY_ELEMENT, err);
}

bool device_tensors_read_input(Array *out, Arena *arena, DeviceTensors *stage, size_t input,
                               uint64_t most, Error *err) {
  Allocation *original = stage->originals[input];
  *out = stage->tensors[input];
  return out->data ||
         device_read_first(out, arena, stage->device,
                           original ? original : stage->bindings[input].memory, *out, most, err);
}

bool device_tensors_before(Array *out, DeviceTensors *stage, size_t tensor, Error *err) {
  Array *array = &stage->tensors[tensor];
  if (stage->originals[tensor] &&
      !device_tensors_read_input(array, &stage->arena, stage, tensor, EVERY_ELEMENT, err))
    return false;
  *out = *array;
  return true;
}

static bool write_tensor(DeviceTensors *stage, size_t tensor, const char *data, Error *err) {
  Allocation *memory = stage->bindings[tensor].memory;
  return stage->device->ops->write(stage->device, memory, 0, (Str){data, memory->size}, err);
}

// A shape smaller than the file's takes its leading corner.
static bool fill_from_file(DeviceTensors *stage, size_t input, const Array *file, Error *err) {
  const Array *tensor = &stage->tensors[input];
  if (!layout_fits(&tensor->layout, &file->layout))
    return FAIL(err, ERROR_INPUT, "the file that fills `%s` is too small",
                stage->bindings[input].name);
  Array corner = array_corner(file, &tensor->layout);
  Arena arena = {0};
  bool ok = write_tensor(stage, input,
                         array_convert(&arena, &corner, tensor->dtype, &tensor->layout).data, err);
  arena_free(&arena);
  return ok;
}

// Where the harness does not make the final values itself, it nudges them afterwards.
static bool nudges_late(const DeviceTensors *stage, size_t input) {
  return stage->generator || stage->draw.workload.settings.fills[input].array;
}

static bool fill_input(DeviceTensors *stage, size_t input, Error *err) {
  const Array *file = stage->draw.workload.settings.fills[input].array;
  if (file) return fill_from_file(stage, input, file, err);
  Fill fill;
  if (!input_spec_fill(&fill, stage->problem, &stage->draw, input, &stage->scope, err))
    return false;
  if (nudges_late(stage, input)) fill.nudge_seed = 0;
  return stage->device->ops->fill(stage->device, stage->bindings[input].memory, &fill, err);
}

static bool add_tensor(DeviceTensors *stage, size_t index, Error *err) {
  const Tensor *tensor = &stage->problem->tensors.items[index];
  Array *array = &stage->tensors[index];
  array->dtype = tensor->dtype;
  if (!tensor_layout(&array->layout, tensor, &stage->scope, err)) return false;
  Allocation *memory = allocate_in(&stage->arena, stage->device, array_bytes(array).size, err);
  stage->bindings[index] = (Binding){tensor->name, tensor->dtype, tensor->access, memory};
  return memory && (tensor->access == ACCESS_OUTPUT || fill_input(stage, index, err));
}

// The inputs come first among the tensors, so the generator's bindings are the first of ours.
static bool generate(DeviceTensors *stage, Error *err) {
  size_t count = stage->generator->problem->tensors.count;
  Binding *bindings = arena_copy(&stage->arena, stage->bindings, count * sizeof *bindings);
  for (size_t i = 0; i < count; i++) bindings[i].access = ACCESS_INOUT;
  Scope scope = scope_copy(&stage->arena, &stage->scope);
  int64_t seed = (int64_t)(rng_at(stage->draw.seed, STREAM_GENERATOR) & INT32_MAX);
  scope_set(&stage->arena, &scope, "seed", value_integer(seed));
  RunResult run;
  return run_trusted(&run, &stage->arena, stage->generator, &scope, bindings, err);
}

static bool keep_on_device(DeviceTensors *stage, size_t input, Error *err) {
  Allocation *memory = stage->bindings[input].memory;
  stage->originals[input] = allocate_in(&stage->arena, stage->device, memory->size, err);
  return stage->originals[input] &&
         stage->device->gpu->copy(stage->device, stage->originals[input], memory, err);
}

bool device_tensors_copy_before(Allocation *to, DeviceTensors *stage, size_t tensor, Error *err) {
  Device *device = stage->device;
  Allocation *original = stage->originals[tensor];
  return original ? device->gpu->copy(device, to, original, err)
                  : device->ops->write(device, to, 0, array_bytes(&stage->tensors[tensor]), err);
}

static bool finish_input(DeviceTensors *stage, size_t input, Error *err) {
  bool nudge = stage->draw.nudge && nudges_late(stage, input);
  if (!nudge && stage->bindings[input].access != ACCESS_INOUT) return true;
  if (!nudge && stage->device->gpu) return keep_on_device(stage, input, err);
  Array *array = &stage->tensors[input];
  if (!device_tensors_read(array, &stage->arena, stage, input, err)) return false;
  if (!nudge) return true;
  fill_nudge((char *)array->data, array->dtype, rng_at(stage->draw.nudge, input), 0,
             array->layout.span);
  return write_tensor(stage, input, array->data, err);
}

bool device_tensors_set(DeviceTensors *stage, const InputSpec *draw, Error *err) {
  const Problem *problem = stage->problem;
  if (stage->ready && input_spec_equal(problem, &stage->draw, draw)) return true;
  device_tensors_clear(stage);
  stage->draw = *draw;
  size_t count = problem->tensors.count;
  stage->bindings = NEW(&stage->arena, Binding, count);
  stage->tensors = NEW(&stage->arena, Array, count);
  stage->originals = NEW(&stage->arena, Allocation *, count);
  if (!input_spec_scope(&stage->scope, &stage->arena, problem, draw, err)) return false;
  for (size_t i = 0; i < count; i++)
    if (!add_tensor(stage, i, err)) return false;
  if (stage->generator && !generate(stage, err)) return false;
  for (size_t i = 0; i < count && stage->bindings[i].access != ACCESS_OUTPUT; i++)
    if (!finish_input(stage, i, err)) return false;
  stage->ready = true;
  return true;
}

bool device_tensors_reset(DeviceTensors *stage, const InputSpec *draw, Error *err) {
  if (!device_tensors_set(stage, draw, err)) return false;
  for (size_t i = 0; i < stage->problem->tensors.count; i++)
    if (stage->bindings[i].access == ACCESS_INOUT &&
        !device_tensors_copy_before(stage->bindings[i].memory, stage, i, err))
      return false;
  return true;
}

bool device_tensors_run(RunResult *out, Arena *arena, DeviceTensors *stage, const Program *program,
                        const InputSpec *draw, RunOptions request, Error *err) {
  if (!device_tensors_reset(stage, draw, err)) return false;
  request.sparse_outputs = stage->problem->check.text != NULL;
  for (size_t i = 0; i < stage->problem->tensors.count; i++)
    request.sparse_outputs |=
        stage->bindings[i].access == ACCESS_OUTPUT && !stage->tensors[i].layout.dense;
  if (!run_program(out, arena, program, &stage->scope, stage->bindings, request, err)) return false;
  stage->ready = out->finding.verdict == VERDICT_OK; // a rejected kernel may have spoilt an input
  return true;
}
