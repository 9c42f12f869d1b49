// A benchmark's definition and, after a NUL, its workloads. It is part of the target `problems`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/unicode.h"
#include "eval/problem/import/definition/read.h"
#include "eval/problem/import/definition/write.h"
#include "tests/fuzz/target.h"

#define SAMPLE "tests/cmd/export/problems/gather_rows/"

static Arena lasting;

static void remove_folder(void) {
  arena_free(&lasting);
}

// Returns the path that the definition would have. It is not file_write, which waits for the disk.
static const char *write_workloads(Arena *arena, Str lines) {
  static const char *folder;
  if (!folder) {
    folder = folder_create_temporary(&lasting, &(Error){0});
    PROMISE(folder && atexit(remove_folder) == 0);
  }
  FILE *file = fopen(path_join(arena, folder, "workload.jsonl"), "w");
  PROMISE(file && fwrite(lines.data, 1, lines.size, file) == lines.size && fclose(file) == 0);
  return path_join(arena, folder, "definition.json");
}

static bool names_files(const BenchDefinition *definition) {
  EACH (argument, definition->arguments)
    if (argument->from[FROM_SAFETENSORS]) return true;
  return false;
}

static const Problem *convert(Arena *arena, Str input) {
  BenchDefinition definition = {arena, .path = write_workloads(arena, fuzz_second(input))};
  Source source = {definition.path,
                   unicode_normalize(arena, unicode_repair(arena, str_of(input.data)))};
  ProblemFiles made = {0};
  Error err;
  // A made-up path must not be opened.
  if (!definition_read(&definition, source, &err) || names_files(&definition) ||
      !definition_write(&made, &definition))
    return NULL;
  return problem_from_files(arena, "p", "p", made.files, made.data, &err);
}

static bool run(Arena *arena, Str input) {
  return strstr(input.data, "\"reference\"") && convert(arena, input);
}

static void seed(Seeds *seeds) {
  seeds_add(seeds, fuzz_pair(seeds->arena, seeds_read(seeds, SAMPLE "definition.json").data,
                             seeds_read(seeds, SAMPLE "workload.jsonl")));
  Texts paths = seeds_match(seeds, "tests/fuzz/seeds/definitions/*.json");
  for (size_t i = 0; i < paths.count; i++) {
    Str lines = seeds_read(seeds, text_format(seeds->arena, "%sl", paths.items[i]));
    seeds_add(seeds, fuzz_pair(seeds->arena, seeds_read(seeds, paths.items[i]).data, lines));
  }
}

const Target fuzz_definitions = {"problems", run, seed};
