#include "tests/eval/device/sim/oracle.h"

#include <inttypes.h>
#include <string.h>

#include "base/rng.h"
#include "eval/device/sim/machine.h"
#include "eval/device/sim/sim.h"

struct Oracle {
  Machine *machine;
  SimProgram *program;
};

// Half the warps diverge around it, so writes to only some lanes are tried too.
static const char frame[] =
    ".entry k(.param .u64 trials) {\n"
    ".reg .b64 %%at, %%a64, %%b64, %%c64, %%d64; .reg .b32 %%i, %%a32, %%b32, %%c32, %%d32;\n"
    ".reg .b16 %%a16, %%b16, %%c16, %%d16; .reg .pred %%p, %%skip;\n"
    "mad.lo.u32 %%i, %%ctaid.x, 256, %%tid.x; ld.param.u64 %%at, [trials];\n"
    "mad.wide.u32 %%at, %%i, 32, %%at;\n"
    "ld.global.v2.b64 {%%a64, %%b64}, [%%at]; ld.global.b64 %%c64, [%%at+16];\n"
    "ld.global.b32 %%a32, [%%at]; ld.global.b32 %%b32, [%%at+8]; ld.global.b32 %%c32, [%%at+16];\n"
    "ld.global.b16 %%a16, [%%at]; ld.global.b16 %%b16, [%%at+8]; ld.global.b16 %%c16, [%%at+16];\n"
    "and.b32 %%i, %%i, 33; setp.eq.u32 %%skip, %%i, 0; @%%skip bra even;\n"
    "%s; bra done;\n"
    "even: %s;\n"
    "done: st.global.b%s [%%at+24], %%d%s; }";

// Its exponent is mostly near the middle, where sums and conversions have something to round.
static uint64_t draw_float(Rng *rng, int exponent_bits, int fraction_bits) {
  uint64_t top = ((uint64_t)1 << exponent_bits) - 1,
           fraction = rng_next(rng) >> (64 - fraction_bits);
  uint64_t exponents[] = {
      0, 1, top - 1, top, rng_below(rng, top), top / 2 + 31, top / 2 - 15, top / 2 + 63};
  uint64_t exponent =
      rng_below(rng, 3) ? top / 2 - 4 + rng_below(rng, 12) : exponents[rng_below(rng, 8)] & top;
  if (!rng_below(rng, 3)) fraction &= UINT64_MAX << rng_below(rng, fraction_bits + 8);
  return (rng_below(rng, 2) << exponent_bits | exponent) << fraction_bits | fraction;
}

static uint64_t draw_pair(Rng *rng, int exponent_bits, int fraction_bits) {
  uint64_t high = draw_float(rng, exponent_bits, fraction_bits);
  return high << 16 | draw_float(rng, exponent_bits, fraction_bits);
}

static uint64_t draw(Rng *rng, char kind) {
  static const uint64_t edges[] = {
      0, 0, 0x8000, 0x80000000, 0x100000000, 0x8000000000000000, 0xFFFFFFFF80000000, 0x7F80FF80};
  switch (kind) {
  case 's': return rng_below(rng, 70);
  case 'f': return draw_float(rng, 8, 23);
  case 'd': return draw_float(rng, 11, 52);
  case 'h': return draw_pair(rng, 5, 10);
  case 'b': return draw_pair(rng, 8, 7);
  default:
    if (rng_below(rng, 2)) return edges[rng_below(rng, COUNT(edges))] + rng_below(rng, 3) - 1;
    return (uint64_t)((int64_t)rng_next(rng) >> rng_below(rng, 64));
  }
}

static Trial *draw_trials(const char *kinds) {
  Trial *trials = NEW(test_arena, Trial, ORACLE_SAMPLES);
  Rng rng = {1};
  size_t last = strlen(kinds) - 1;
  for (size_t i = 0; i < ORACLE_SAMPLES; i++) {
    trials[i].a = draw(&rng, kinds[0]);
    trials[i].b =
        i % 16 || kinds[0] != kinds[MIN(1, last)] ? draw(&rng, kinds[MIN(1, last)]) : trials[i].a;
    trials[i].c = draw(&rng, kinds[MIN(2, last)]);
  }
  return trials;
}

static void run(Trial *trials, Machine *machine, SimProgram *program, int which) {
  uint64_t address = MACHINE_FIRST_ADDRESS;
  SimResult result;
  assert_true(machine_map(machine, address, trials, ORACLE_SAMPLES * sizeof *trials, true));
  uint32_t entry = 0;
  while (!program_module(program)->functions.items[entry].entry) entry++;
  machine_launch(&result, test_arena, machine,
                 &(MachineLaunch){program,
                                  entry,
                                  {ORACLE_SAMPLES / 256, 1, 1},
                                  {256, 1, 1},
                                  .params = (const void *[]){&address, &which},
                                  .warp_instruction_limit = 1000000});
  assert_string_equal(result.finding.message, "");
  assert_true(machine_unmap(machine, address));
}

// Hosts differ in which NaN an operation passes on.
static bool both_nan(uint64_t a, uint64_t b) {
  uint64_t common = a & b;
  return ((common >> 23 & 0xFF) == 0xFF && a << 41 && b << 41) ||
         ((common >> 52 & 0x7FF) == 0x7FF && a << 12 && b << 12);
}

static void close_oracle(void *object) {
  Oracle *oracle = object;
  if (oracle->program) machine_unload(oracle->machine, oracle->program);
  machine_close(oracle->machine);
}

Oracle *oracle_open(const char *ptx) {
  Chip chip;
  assert_ok(sim_find_chip(&chip, NULL, &test_error));
  Oracle *oracle = NEW(test_arena, Oracle, 1);
  oracle->machine = machine_open(&chip);
  arena_defer(test_arena, close_oracle, oracle);
  assert_ok(oracle->program = machine_load(oracle->machine, ptx, NULL, &test_error));
  return oracle;
}

const Trial *oracle_run(Oracle *oracle, const char *name, int which, const char *kinds) {
  Trial *first = draw_trials(kinds);
  Trial *other = arena_copy(test_arena, first, ORACLE_SAMPLES * sizeof *first);
  for (size_t rank = 0; machine_use_vectors(oracle->machine, rank); rank++) {
    run(rank ? other : first, oracle->machine, oracle->program, which);
    for (size_t i = 0; rank && i < ORACLE_SAMPLES; i++)
      if (other[i].result != first[i].result &&
          !(strpbrk(kinds, "fd") && both_nan(other[i].result, first[i].result)))
        oracle_fail(name, &other[i], first[i].result);
  }
  return first;
}

const Trial *oracle_try(const char *code, const char *kinds) {
  const char *size = strstr(code, "%d64") ? "64" : strstr(code, "%d32") ? "32" : "16";
  return oracle_run(oracle_open(text_format(test_arena, frame, code, code, size, size)), code, 0,
                    kinds);
}

void oracle_fail(const char *code, const Trial *trial, uint64_t wanted) {
  FAIL_TEST("`%s` of %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 " gives %#" PRIx64 ", not %#" PRIx64,
            code, trial->a, trial->b, trial->c, trial->result, wanted);
}
