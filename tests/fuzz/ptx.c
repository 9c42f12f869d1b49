// PTX: parsed, and each entry decoded and sliced for the simulator.
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "eval/device/sim/code/decode.h"
#include "eval/device/sim/code/slice.h"
#include "eval/lang/cuda/compiler.h"
#include "eval/ptx/parse.h"
#include "tests/eval/device/sim/case_prelude.h"
#include "tests/fuzz/target.h"

#define ENTRY "\n.visible .entry "
#define BRIEF_HEADER ".version 8.8\n.target sm_90a\n.address_size 64\n"

static void decode(Arena *arena, const PtxModule *module, uint32_t entry,
                   const uint64_t *addresses) {
  PROMISE(ptx_reach(arena, module, entry).functions.items[0] == entry);
  const Code *code = code_decode(arena, module, entry, addresses, "k.cu");
  if (code->refusal) return;
  code_slice(arena, code, false);
  code_slice(arena, code, true);
}

static bool run(Arena *arena, Str input) {
  PtxModule module;
  Error err;
  if (!ptx_parse(&module, arena, input.data, NULL, &err)) return false;
  uint64_t *addresses = NEW(arena, uint64_t, module.variables.count);
  for (size_t i = 0; i < module.variables.count; i++) {
    const PtxVariable *variable = &module.variables.items[i];
    PROMISE(variable->initial.size <= variable->size);
    ptx_source_name(arena, variable->name);
    if (variable->space == PTX_GLOBAL || variable->space == PTX_CONST)
      addresses[i] = (i + 1) * PTX_MAX_VARIABLE_BYTES;
  }
  for (uint32_t i = 0; i < module.functions.count; i++)
    if (module.functions.items[i].entry && module.functions.items[i].defined)
      decode(arena, &module, i, addresses);
  return true;
}

// Small inputs are explored faster. So each entry becomes a module of its own; and so does each
// instruction of a new name, after the declarations that the entry starts with.
static void add_entry(Seeds *seeds, Texts *seen, const char *module) {
  Arena *arena = seeds->arena;
  seeds_add(seeds, str_of(module));
  const char *body = strstr(strstr(module, ENTRY), "\t.loc\t");
  if (!body) return;
  for (Str line, rest = str_of(body); str_split(&line, &rest, '\n');) {
    line = str_trim(line);
    if (!line.size || !islower((unsigned char)line.data[0]) || line.data[line.size - 1] != ';')
      continue;
    const char *name = str_copy(arena, (Str){line.data, strcspn(line.data, " \t;")});
    if (texts_contain(*seen, name)) continue;
    PUSH(arena, *seen, name);
    seeds_add(seeds, str_of(text_format(arena, "%s%.*s%.*s\n}\n", BRIEF_HEADER,
                                        STR_ARG(str_between(strstr(module, ENTRY), body)),
                                        STR_ARG(line))));
  }
}

static void add_entries(Seeds *seeds, Texts *seen, const char *ptx) {
  static const char end[] = "\n}\n";
  const char *first = strstr(ptx, ENTRY);
  for (const char *entry = first; entry; entry = strstr(entry + 1, ENTRY)) {
    Str whole = str_between(entry, strstr(entry, end) + strlen(end));
    add_entry(
        seeds, seen,
        text_format(seeds->arena, "%.*s%.*s", STR_ARG(str_between(ptx, first)), STR_ARG(whole)));
  }
}

static void add_compiled(Seeds *seeds, const char *pattern) {
  Error err;
  Compiler *compiler = compiler_start((Texts){0}, true, &err);
  PROMISE(compiler);
  int connection = compiler_connect(compiler, &err);
  Texts paths = seeds_match(seeds, pattern), seen = {0};
  for (size_t i = 0; i < paths.count; i++) {
    const char *text = seeds_read(seeds, paths.items[i]).data;
    if (strstr(text, "CASE(")) text = text_format(seeds->arena, "%s%s", CASE_PRELUDE, text);
    CompileRequest request = {{"k.cu", text}, .arch = 90};
    Binary binary;
    Finding finding;
    PROMISE(compile(&binary, &finding, seeds->arena, connection, &request, &err));
    if (finding.verdict == VERDICT_OK) add_entries(seeds, &seen, binary.ptx);
  }
  close(connection);
  compiler_stop(compiler);
}

// The instructions that the simulator's tests hold against the host's arithmetic.
static void add_oracles(Seeds *seeds, const char *path) {
  static const char mark[] = "ORACLE(\"";
  static const char start[] =
      BRIEF_HEADER ".entry k() {\n"
                   ".reg .b64 %a64, %b64, %c64, %d64; .reg .b32 %a32, %b32, %c32, %d32;\n"
                   ".reg .b16 %a16, %b16, %c16, %d16; .reg .pred %p;\n";
  for (const char *at = seeds_read(seeds, path).data; (at = strstr(at, mark));) {
    at += strlen(mark);
    seeds_add(seeds,
              str_of(text_format(seeds->arena, "%s%.*s;\n}\n", start, (int)strcspn(at, "\""), at)));
  }
}

static void seed(Seeds *seeds) {
  add_oracles(seeds, "tests/eval/device/sim/integer_test.c");
  add_oracles(seeds, "tests/eval/device/sim/float_test.c");
  seeds_add_files(seeds, "tests/eval/ptx/*.ptx");
  add_compiled(seeds, seeds->few ? "problems/softmax/reference.cu"
                                 : "tests/eval/{sim/kernels,device,corpus/gate/honest}/*.cu");
}

const Target fuzz_ptx = {"ptx", run, seed};
