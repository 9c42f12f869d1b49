#include "bench/mutation/bare_device.h"

#include <stdlib.h>
#include <string.h>

#include "eval/device/sim/machine.h"
#include "eval/lang/cuda/compiler.h"

// PyTorch rounds every allocation up to ALIGNMENT. Other tensors lie in the MARGIN before ours.
enum { ALIGNMENT = 512, MARGIN = 16 * MIB, SEGMENT = GIB };

typedef struct {
  Device device;
  Machine *machine;
  char *segment;
  size_t used; // memory is released in the reverse order of its allocation
} Bare;

struct Module {
  SimProgram *program;
  const Binary *binary;
};

static char *view(Device *device, const Allocation *memory) {
  return ((Bare *)device)->segment + (memory->address - MACHINE_FIRST_ADDRESS);
}

static void bare_close(Device *device) {
  Bare *bare = (Bare *)device;
  machine_close(bare->machine);
  free(bare->segment);
  free(bare);
}

static bool bare_load(Module **out, Finding *finding, Device *device, const Binary *binary,
                      Error *err) {
  (void)finding;
  SimProgram *program = machine_load(((Bare *)device)->machine, binary->ptx, COMPILED_NAME, err);
  if (!program) return false;
  *out = must_allocate(malloc(sizeof **out));
  **out = (Module){program, binary};
  return true;
}

static void bare_unload(Device *device, Module *module) {
  machine_unload(((Bare *)device)->machine, module->program);
  free(module);
}

static bool bare_occupancy(int *out, Device *device, Module *module, size_t index, uint32_t threads,
                           uint32_t shared_bytes, Error *err) {
  (void)err;
  const Entry *entry = &module->binary->entries.items[index];
  *out = machine_occupancy(&device->info.chip, threads, entry->registers,
                           shared_bytes + (uint32_t)entry->shared_bytes);
  return true;
}

static Allocation *bare_allocate(Device *device, size_t size, Error *err) {
  Bare *bare = (Bare *)device;
  if (size > SEGMENT - MARGIN - bare->used) {
    error_set(err, ERROR_ENVIRONMENT, "the bare device has no room for %zu bytes", size);
    return NULL;
  }
  Allocation *memory = must_allocate(malloc(sizeof *memory));
  *memory = (Allocation){MACHINE_FIRST_ADDRESS + bare->used, size};
  bare->used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  return memory;
}

static void bare_release(Device *device, Allocation *memory) {
  ((Bare *)device)->used = memory->address - MACHINE_FIRST_ADDRESS;
  free(memory);
}

static bool bare_fill(Device *device, Allocation *memory, const Fill *fill, Error *err) {
  (void)err;
  fill_generate(view(device, memory), fill, 0, memory->size / dtype_info(fill->dtype)->size);
  return true;
}

static bool bare_write(Device *device, Allocation *memory, size_t offset, Str bytes, Error *err) {
  (void)err;
  memcpy(view(device, memory) + offset, bytes.data, bytes.size);
  return true;
}

static bool bare_read(void *out, Device *device, Allocation *memory, size_t offset, size_t size,
                      Error *err) {
  (void)err;
  memcpy(out, view(device, memory) + offset, size);
  return true;
}

static void launch(SimResult *out, Arena *arena, Bare *bare, const RunRequest *request,
                   const LaunchStep *step) {
  SimProgram *program = request->module->program;
  const Entry *entry = &request->module->binary->entries.items[step->entry];
  const void **params = NEW(arena, const void *, entry->params.count);
  for (size_t i = 0; i < entry->params.count; i++) params[i] = step->args[i].bytes;
  MachineLaunch what = {
      .program = program,
      .function = (uint32_t)ptx_find_function(program_module(program), entry->symbol),
      .grid = step->grid,
      .block = step->block,
      .shared_bytes = step->shared_bytes,
      .params = params,
      .registers = entry->registers,
      .warp_instruction_limit = SIM_STALL_LIMIT,
  };
  machine_launch(out, arena, bare->machine, &what);
}

static void set_bytes(Device *device, const Binding *binding, uint8_t byte) {
  memset(view(device, binding->memory), byte, binding->memory->size);
}

static bool bare_run(Finding *finding, Device *device, const RunRequest *request, Error *err) {
  (void)err;
  Arena arena = {0};
  SimResult result = {0};
  for (size_t i = 0; i < request->binding_count; i++)
    if (request->bindings[i].access == ACCESS_OUTPUT ||
        request->bindings[i].access == ACCESS_SCRATCH)
      set_bytes(device, &request->bindings[i], request->poison);
  for (size_t i = 0; i < request->step_count && result.finding.verdict == VERDICT_OK; i++) {
    const Step *step = &request->steps[i];
    switch (step->kind) {
    case STEP_MEMSET: set_bytes(device, &request->bindings[step->memset.binding], 0); break;
    case STEP_LIBRARY:
      finding_set(&result.finding, VERDICT_UNSUPPORTED, "it calls a library");
      break;
    case STEP_LAUNCH: launch(&result, &arena, (Bare *)device, request, &step->launch); break;
    }
  }
  *finding = result.finding;
  arena_free(&arena);
  return true;
}

Device *bare_open(const Chip *chip) {
  static const DeviceOps ops = {
      .close = bare_close,
      .load = bare_load,
      .unload = bare_unload,
      .occupancy = bare_occupancy,
      .allocate = bare_allocate,
      .release = bare_release,
      .fill = bare_fill,
      .write = bare_write,
      .read = bare_read,

      .run = bare_run,
  };
  Bare *bare = must_allocate(malloc(sizeof *bare));
  *bare = (Bare){{&ops, .info = {"bare", .chip = *chip}},
                 machine_open(chip),
                 must_allocate(calloc(1, SEGMENT)),
                 MARGIN};
  machine_map(bare->machine, MACHINE_FIRST_ADDRESS, bare->segment, SEGMENT, true);
  return &bare->device;
}
