// bench_sim_coverage FILE.ptx…: how many of the files' kernels the simulator can run, and what
// each of the rest needs first.
#include <stdio.h>

#include "base/file.h"
#include "eval/device/sim/program.h"

typedef struct {
  int kernels, supported;
} Tally;

static void count_kernels(Tally *tally, SimProgram *program) {
  for (uint32_t i = 0; i < program->module.functions.count; i++) {
    const PtxFunction *function = &program->module.functions.items[i];
    if (!function->entry || !function->defined) continue;
    const Finding *refusal = program_code(program, i, CODE_WHOLE)->refusal;
    if (refusal)
      puts(refusal->message);
    else
      program_code(program, i, CODE_LOADS);
    tally->kernels++;
    tally->supported += !refusal;
  }
}

int main(int argc, char **argv) {
  Tally tally = {0};
  for (int i = 1; i < argc; i++) {
    Arena arena = {0};
    Error err;
    Str text;
    SimProgram *program =
        file_read(&text, &arena, argv[i], PTX_MAX_BYTES, &err)
            ? program_create(text.data, argv[i], NULL, PROGRAM_FIRST_ADDRESS, &err)
            : NULL;
    arena_free(&arena);
    if (!program) return fprintf(stderr, "%s: %s\n", argv[i], err.message), (int)err.kind;
    count_kernels(&tally, program);
    program_free(program);
  }
  printf("%d of %d kernels have no unsupported instruction\n", tally.supported, tally.kernels);
  return 0;
}
