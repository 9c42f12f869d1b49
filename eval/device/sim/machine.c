#include "eval/device/sim/machine.h"

#include <stdlib.h>

#include "eval/device/sim/exec/grid.h"
#include "eval/device/sim/exec/launch.h"
#include "eval/device/sim/lanes/units.h"
#include "eval/device/sim/model/model.h"
#include "eval/device/sim/program.h"

enum { LEFTOVER = 0xA5 }; // what shared and local memory hold at first

struct Machine {
  SimGpu gpu;
};

Machine *machine_open(const Chip *chip) {
  Machine *machine = must_allocate(calloc(1, sizeof *machine));
  machine->gpu = (SimGpu){chip_model_like(chip), .lanes = lanes_available(0)};
  return machine;
}

const char *machine_use_vectors(Machine *machine, size_t rank) {
  const Lanes *lanes = lanes_available(rank);
  if (lanes) machine->gpu.lanes = lanes;
  return lanes ? lanes->name : NULL;
}

void machine_close(Machine *machine) {
  AddressSpace *space = &machine->gpu.space;
  while (space->count && machine_unmap(machine, space->regions[space->count - 1]->address))
    continue;
  gpu_free(&machine->gpu);
  free(machine);
}

bool machine_map(Machine *machine, uint64_t address, void *host, size_t size, bool writable) {
  Region *region = must_allocate(malloc(sizeof *region));
  *region = (Region){.access = writable ? ACCESS_INOUT : ACCESS_INPUT,
                     .address = address,
                     .size = size,
                     .data = host};
  if (address >= MACHINE_FIRST_ADDRESS && size <= UINT64_MAX - address &&
      space_add(&machine->gpu.space, region))
    return true;
  free(region);
  return false;
}

bool machine_unmap(Machine *machine, uint64_t address) {
  Region *region = space_nearest(&machine->gpu.space, address);
  if (!region || region->address != address || address < MACHINE_FIRST_ADDRESS) return false;
  space_remove(&machine->gpu.space, region);
  free(region);
  return true;
}

void *machine_view(Machine *machine, uint64_t address, size_t size) {
  Region *region = space_nearest(&machine->gpu.space, address);
  if (!region || !region_holds(region, address - region->address, size)) return NULL;
  return region->data + (address - region->address);
}

// Past the variables of every program that is loaded.
static uint64_t free_address(const AddressSpace *space) {
  uint64_t address = PROGRAM_FIRST_ADDRESS;
  for (size_t i = 0; i < space->count && space->regions[i]->address < MACHINE_FIRST_ADDRESS; i++)
    address = (space->regions[i]->address + space->regions[i]->size + MIB) / MIB * MIB;
  return address;
}

SimProgram *machine_load(Machine *machine, const char *ptx, const char *source_name, Error *err) {
  AddressSpace *space = &machine->gpu.space;
  SimProgram *program = program_create(ptx, source_name ? source_name : "kernel", source_name,
                                       free_address(space), err);
  for (size_t i = 0; program && i < program->module.variables.count; i++)
    if (program->addresses[i]) space_add(space, &program->regions[i]);
  return program;
}

void machine_unload(Machine *machine, SimProgram *program) {
  for (size_t i = program->module.variables.count; i-- > 0;)
    space_remove(&machine->gpu.space, &program->regions[i]);
  program_free(program);
}

void machine_launch(SimResult *out, Arena *arena, Machine *machine, const MachineLaunch *request) {
  *out = (SimResult){0};
  SCOPED Arena scratch = {0};
  Session session = {&machine->gpu,
                     request->program->name,
                     &out->finding,
                     .timed = true,
                     .poison = LEFTOVER,
                     .memory_limit = UINT64_MAX,
                     .work_limit = request->warp_instruction_limit};
  const Code *code = program_code(request->program, request->function, CODE_WHOLE);
  LaunchSetup setup = {.code = code,
                       .grid = request->grid,
                       .block = request->block,
                       .cluster = request->cluster,
                       .shared_bytes = request->shared_bytes,
                       .params = program_params(&scratch, request->program, code, request->params),
                       .registers = request->registers,
                       .cooperative = request->cooperative};
  Launch *launch = launch_open(&session, &setup, LAUNCH_EXACT);
  LaunchUsage usage = {0};
  if (launch && grid_run(&usage, &scratch, launch, 1)) {
    TimeModel model = model_begin(&scratch, &machine->gpu.model, false);
    model_add_last_step(&model, &usage, 0);
    model_finish(out, arena, &model);
  }
  if (launch) launch_close(launch);
}

int machine_occupancy(const Chip *chip, uint32_t threads, int registers, uint32_t shared_bytes) {
  return chip_occupancy(chip, threads, registers, shared_bytes);
}

const PtxModule *program_module(const SimProgram *program) {
  return &program->module;
}

uint64_t program_variable_address(const SimProgram *program, uint32_t variable) {
  return program->addresses[variable];
}

uint32_t program_shared_bytes(SimProgram *program, uint32_t function) {
  return code_shared_bytes(program_code(program, function, CODE_WHOLE));
}
