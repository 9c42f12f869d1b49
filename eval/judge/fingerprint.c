#include <ctype.h>
#include <string.h>

#include "eval/judge/program.h"
#include "eval/plan/directive_lines.h"

// Appends a line without its comment and its blanks.
static void append_essence(Buffer *out, Str line) {
  const char *comment = memmem(line.data, line.size, "//", 2);
  size_t before = out->size;
  for (const char *at = line.data; at < (comment ? comment : line.data + line.size); at++)
    if (!isspace((unsigned char)*at)) buffer_putc(out, *at);
  if (out->size > before) buffer_putc(out, '\n');
}

static bool has_directive(Str line, const char *name) {
  line = str_trim(line);
  size_t size = strlen(name);
  return line.size > size && text_starts_with(line.data, name) &&
         isspace((unsigned char)line.data[size]);
}

static void append_ptx(Buffer *out, const char *ptx) {
  bool in_section = false; // of debugging information
  for (Str line, rest = str_of(ptx); str_split(&line, &rest, '\n');) {
    in_section |= has_directive(line, ".section");
    if (!in_section && !has_directive(line, ".loc") && !has_directive(line, ".file"))
      append_essence(out, line);
    in_section &= !memchr(line.data, '}', line.size);
  }
}

const char *program_fingerprint(Arena *arena, const Program *program) {
  Arena scratch = {0};
  Buffer essence = {.arena = &scratch};
  DirectiveLines lines = directive_lines(&scratch, program->kernel->source.text);
  for (size_t i = 0; i < lines.count; i++) {
    const DirectiveLine *line = &lines.items[i];
    append_essence(&essence, str_between(line->word.data, line->line.data + line->line.size));
  }
  for (size_t i = 0; i < program->variants.count; i++)
    append_ptx(&essence, program->variants.items[i].binary.ptx);
  Hasher hasher = hash_begin();
  hash_add(&hasher, buffer_str(&essence));
  Digest digest = hash_end(&hasher);
  arena_free(&scratch);
  return text_copy(arena, digest.hex);
}
