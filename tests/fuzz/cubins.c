// The machine code in which the time model looks for spills. It comes from the compiler's sandbox.
#include <elf.h>
#include <math.h>

#include "eval/device/sim/model/spills.h"
#include "tests/fuzz/target.h"

static bool run(Arena *arena UNUSED, Str input) {
  Spills spills = {0};
  bool found = spills_find(&spills, input, "k", input.size % 2 ? 80 : 90);
  for (size_t i = 0; i < SPILL_DEPTHS; i++)
    PROMISE(isfinite(spills.loads[i] + spills.stores[i]) && spills.loads[i] >= 0);
  return found;
}

// A loop that loads and stores a word of local memory.
static void seed(Seeds *seeds) {
  typedef struct {
    Elf64_Ehdr file;
    Elf64_Shdr sections[2];
    char names[16];
    uint64_t code[6];
  } Cubin;
  Cubin cubin = {{.e_shoff = offsetof(Cubin, sections), .e_shnum = 2},
                 {{.sh_offset = offsetof(Cubin, names), .sh_size = 16},
                  {.sh_name = 1, .sh_offset = offsetof(Cubin, code), .sh_size = 48}},
                 "\0.text.k",
                 {0x983, 4 << 9, 0x387, 4 << 9, 0xfffffffc00f40947, 0}};
  seeds_add(seeds, (Str){arena_copy(seeds->arena, &cubin, sizeof cubin), sizeof cubin});
  cubin.code[4] = 0; // and no loop
  seeds_add(seeds, (Str){arena_copy(seeds->arena, &cubin, sizeof cubin), sizeof cubin});
}

const Target fuzz_cubins = {"cubins", run, seed};
