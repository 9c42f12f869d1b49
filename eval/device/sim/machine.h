// machine.h: the simulator as a bare GPU: an address space, loaded PTX, and one launch at a time.
//
// Like hardware, it notices faults but neither races nor uninitialised data. It serves the tests'
// stand-in driver and their oracles; the product has the device of sim.h, on the same interpreter.
// One thread at a time may use a machine.
#pragma once

#include "eval/device/sim/program.h"
#include "eval/device/sim_ops.h"

typedef struct Machine Machine;

// Lower addresses are the machine's own: shared and local memory, and the programs' variables.
#define MACHINE_FIRST_ADDRESS ((uint64_t)1 << 44)

Machine *machine_open(const Chip *chip);

// Has it use the host's `rank`th best vector unit, and returns that unit's name; NULL if the host
// has no more. Results do not depend on it.
const char *machine_use_vectors(Machine *machine, size_t rank);

// Its programs must have been unloaded.
void machine_close(Machine *machine);

// Makes `size` bytes at `host`, which stay the caller's, appear at `address`. False if that
// overlaps a mapping. A store to memory that is not writable is a `cheat` finding.
bool machine_map(Machine *machine, uint64_t address, void *host, size_t size, bool writable);

// False if no mapping starts there.
bool machine_unmap(Machine *machine, uint64_t address);

// The host's view of a range that lies within one mapping or one variable; otherwise NULL.
void *machine_view(Machine *machine, uint64_t address, size_t size);

// Parses `ptx` and gives its variables their addresses and initial values. `source_name` is for
// messages, and may be NULL. An instruction that is unsupported shows only in a launch.
SimProgram *machine_load(Machine *machine, const char *ptx, const char *source_name, Error *err);
void machine_unload(Machine *machine, SimProgram *program);

// Entries, their parameters' sizes and variables are looked up here, as ptx.h says.
const PtxModule *program_module(const SimProgram *program);

// The address of the module's `variable`th variable, which must be global or constant.
uint64_t program_variable_address(const SimProgram *program, uint32_t variable);

// The static shared memory of a block of the module's `function`th function, in bytes.
uint32_t program_shared_bytes(SimProgram *program, uint32_t function);

typedef struct {
  SimProgram *program;
  uint32_t function; // an entry
  Dim3 grid, block;
  uint32_t shared_bytes;     // dynamic
  const void *const *params; // each one's bytes, as cuLaunchKernel takes them
  int registers;             // of a thread, as ptxas reports them; 0 has them estimated
  uint64_t warp_instruction_limit;
  bool cooperative;
  Dim3 cluster; // zeros unless the launch names one
} MachineLaunch;

// Runs every block. The finding is ok, `fault`, `cheat`, `timeout` or `unsupported`; the time is
// modelled, from a cold L2.
void machine_launch(SimResult *out, Arena *arena, Machine *machine, const MachineLaunch *request);

// How many such blocks are resident on one SM; 0 if not even one fits. `shared_bytes` counts both
// static and dynamic memory.
int machine_occupancy(const Chip *chip, uint32_t threads, int registers, uint32_t shared_bytes);
