#include "eval/judge/oracle/reference_output.h"

#include <string.h>

// Below this the host compares as quickly as the GPU.
#define FEWEST_RESIDENT_ELEMENTS 32768.0

typedef struct Resident {
  Arena arena;
  Device *device;
  Comparison *tensors; // one for each of the problem's; those not judged have no `want`
  double bytes;
} Resident;

int reference_first_wrong(const ReferenceOutput *output, const Array *got) {
  for (size_t i = 0; i < output->problem->tensors.count; i++)
    if (next_miss(&(Miss){0}, &got[i], &output->tensors[i])) return (int)i;
  return -1;
}

static uint64_t count_in_bin(const ReferenceOutput *output, int bin) {
  uint64_t count = 0;
  for (size_t i = 0; i < output->problem->tensors.count; i++)
    if (output->tensors[i].magnitudes) count += output->tensors[i].magnitudes->bins[bin];
  return count;
}

uint64_t reference_infinities(const ReferenceOutput *output) {
  return count_in_bin(output, BIN_INFINITY);
}

uint64_t reference_unwritten(const Array *array) {
  static const uint64_t poison = PROBLEM_POISON * (UINT64_MAX / 0xFF);
  size_t size = dtype_info(array->dtype)->size;
  uint64_t count = 0;
  for (uint64_t i = 0; dtype_is_float(array->dtype) && array->data && i < array->layout.count; i++)
    count += memcmp(array->data + layout_offset(&array->layout, i) * size, &poison, size) == 0;
  return count;
}

uint64_t reference_nans(const ReferenceOutput *output) {
  uint64_t count = count_in_bin(output, BIN_NAN);
  for (size_t i = 0; count && output->problem->check.text && i < output->problem->tensors.count;
       i++)
    count -= reference_unwritten(&output->tensors[i].want);
  return count;
}

Array *reference_read_got(Arena *arena, const Selection *selection, const DeviceTensors *tensors,
                          Error *err) {
  Array *got = NEW(arena, Array, tensors->problem->tensors.count);
  for (size_t i = 0; i < tensors->problem->tensors.count; i++)
    if (selection_includes(selection, tensors->problem, i) &&
        !selection_read(&got[i], arena, selection, tensors, i, tensors->bindings[i].memory, err))
      return NULL;
  return got;
}

bool reference_agrees(bool *out, const ReferenceOutput *output, const DeviceTensors *tensors,
                      Error *err) {
  if (output->resident) {
    Agreement agreement;
    bool ok = resident_compare(&agreement, &(size_t){0}, output, tensors, err);
    *out = ok && agreement == AGREEMENT_WITHIN;
    return ok;
  }
  SCOPED Arena arena = {0};
  const Array *got = reference_read_got(&arena, &output->selection, tensors, err);
  bool ok = got;
  *out = ok && reference_first_wrong(output, got) < 0;
  return ok;
}

static bool is_worth_keeping(const DeviceTensors *tensors) {
  double elements = 0;
  for (size_t i = 0; i < tensors->problem->tensors.count; i++) {
    const Layout *layout = &tensors->tensors[i].layout;
    if (!tensor_is_judged(&tensors->problem->tensors.items[i])) continue;
    if (!layout->dense) return false;
    elements += (double)layout->count;
  }
  return tensors->device->gpu && !tensors->problem->check.text &&
         elements >= FEWEST_RESIDENT_ELEMENTS;
}

static bool take_memory(Allocation **out, Resident *resident, size_t size, Error *err) {
  *out = allocate_in(&resident->arena, resident->device, size, err);
  resident->bytes += *out ? (double)size : 0;
  return *out;
}

static bool keep_copy(Allocation **out, Resident *resident, Allocation *memory, Error *err) {
  return take_memory(out, resident, memory->size, err) &&
         resident->device->gpu->copy(resident->device, *out, memory, err);
}

static bool keep_tensor(ReferenceOutput *output, const DeviceTensors *tensors, size_t index,
                        Error *err) {
  const Binding *binding = &tensors->bindings[index];
  Comparison *tensor = &output->resident->tensors[index];
  Expected *expected = &output->tensors[index];
  tensor->dtype = binding->dtype;
  expected->want = tensors->tensors[index];
  expected->magnitudes = NEW(output->arena, Magnitudes, 1);
  return keep_copy(&tensor->want, output->resident, binding->memory, err) &&
         (binding->access != ACCESS_INOUT ||
          keep_copy(&tensor->before, output->resident, tensors->originals[index], err)) &&
         tensors->device->gpu->summarize(expected->magnitudes, tensors->device, tensor, err);
}

bool resident_keep(ReferenceOutput *output, const DeviceTensors *tensors, Error *err) {
  if (!is_worth_keeping(tensors)) return true;
  Resident *resident = output->resident = NEW(output->arena, Resident, 1);
  arena_adopt(output->arena, &resident->arena);
  resident->device = tensors->device;
  resident->tensors = NEW(&resident->arena, Comparison, output->problem->tensors.count);
  for (size_t i = 0; output->resident && i < output->problem->tensors.count; i++) {
    if (!tensor_is_judged(&output->problem->tensors.items[i]) ||
        keep_tensor(output, tensors, i, err))
      continue;
    arena_free(&resident->arena);
    output->resident = NULL;
  }
  return !tensors->device->lost;
}

double resident_bytes(const ReferenceOutput *output) {
  return output->resident ? output->resident->bytes : 0;
}

bool resident_widen(ReferenceOutput *output, const ReferenceOutput *nudged, Error *err) {
  Device *device = output->resident->device;
  if (!nudged->resident) return FAIL(err, ERROR_ENVIRONMENT, "%s is full", device->info.id);
  for (size_t i = 0; i < output->problem->tensors.count; i++) {
    Comparison *tensor = &output->resident->tensors[i];
    if (!expected_has_spread(&output->tensors[i])) continue;
    size_t size = output->tensors[i].want.layout.count * sizeof(double);
    if ((!tensor->spread && !take_memory(&tensor->spread, output->resident, size, err)) ||
        !device->gpu->widen(device, tensor, &nudged->resident->tensors[i], err))
      return false;
  }
  return true;
}

bool resident_compare(Agreement *out, size_t *tensor, const ReferenceOutput *output,
                      const DeviceTensors *tensors, Error *err) {
  *out = AGREEMENT_WITHIN;
  for (size_t i = 0; *out == AGREEMENT_WITHIN && i < output->problem->tensors.count; i++) {
    Comparison comparison = output->resident->tensors[i];
    if (!comparison.want) continue;
    comparison.got = tensors->bindings[i].memory;
    comparison.terms = expected_terms(&output->tensors[i]);
    // The host has no `before` of a resident output.
    if (comparison.before)
      comparison.terms.epsilon = element_epsilon(element_format(comparison.dtype));
    *tensor = i;
    if (!tensors->device->gpu->compare(out, tensors->device, &comparison, err)) return false;
  }
  return true;
}

static bool fetch_tensor(Expected *expected, Arena *arena, Device *device, const Comparison *tensor,
                         uint64_t most, Error *err) {
  Array like = expected->want, spreads = {DTYPE_FLOAT64, like.layout, NULL};
  bool ok = device_read_first(&expected->want, arena, device, tensor->want, like, most, err) &&
            (!tensor->before || device_read_first(&expected->before, arena, device, tensor->before,
                                                  like, most, err)) &&
            (!tensor->spread ||
             device_read_first(&spreads, arena, device, tensor->spread, spreads, most, err));
  expected->spread = (double *)spreads.data;
  return ok;
}

ReferenceOutput *resident_fetch(Arena *arena, ReferenceOutput *output, uint64_t most, Error *err) {
  if (!output->resident) return output;
  size_t count = output->problem->tensors.count;
  ReferenceOutput *copy = arena_copy(arena, output, sizeof *output);
  copy->arena = arena;
  copy->resident = NULL;
  copy->tensors = arena_copy(arena, output->tensors, count * sizeof(Expected));
  if (output->pool) copy->pool = arena_copy(arena, output->pool, count * sizeof(Magnitudes));
  for (size_t i = 0; i < count; i++) {
    const Comparison *tensor = &output->resident->tensors[i];
    if (tensor->want &&
        !fetch_tensor(&copy->tensors[i], arena, output->resident->device, tensor, most, err))
      return NULL;
  }
  return copy;
}
