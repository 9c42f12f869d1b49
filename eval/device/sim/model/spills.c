// NVIDIA does not publish its encodings. These are what ptxas writes for sm_75 to sm_100.
#include "eval/device/sim/model/spills.h"

#include <elf.h>
#include <string.h>

enum { OPCODE_BITS = 0xFFF, LOAD_LOCAL = 0x983, STORE_LOCAL = 0x387, BRANCH = 0x947, ALWAYS = 7 };

typedef struct {
  uint64_t low, high;
} Instruction;

// Empty unless it lies within the whole.
static Str part_of(Str whole, uint64_t offset, uint64_t size) {
  return offset <= whole.size && size <= whole.size - offset ? (Str){whole.data + offset, size}
                                                             : (Str){0};
}

static Elf64_Shdr section_header(Str headers, size_t index) {
  Elf64_Shdr header = {0};
  Str bytes = part_of(headers, index * sizeof header, sizeof header);
  if (bytes.size) memcpy(&header, bytes.data, sizeof header);
  return header;
}

static Str find_section(Str cubin, const char *name) {
  Elf64_Ehdr file;
  if (cubin.size < sizeof file) return (Str){0};
  memcpy(&file, cubin.data, sizeof file);
  Str headers = part_of(cubin, file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr));
  Elf64_Shdr table = section_header(headers, file.e_shstrndx);
  Str names = part_of(cubin, table.sh_offset, table.sh_size), wanted = {name, strlen(name) + 1};
  for (size_t i = 0; i < file.e_shnum; i++) {
    Elf64_Shdr header = section_header(headers, i);
    if (str_equal(part_of(names, header.sh_name, wanted.size), wanted))
      return part_of(cubin, header.sh_offset, header.sh_size);
  }
  return (Str){0};
}

// How many instructions before the next one a loop starts; 0 if this is not the end of one. Code
// that is kept out of line jumps back too, but without a condition.
static uint64_t loop_length(Instruction instruction, int arch) {
  if ((instruction.low & OPCODE_BITS) != BRANCH || (instruction.low >> 12 & 15) == ALWAYS) return 0;
  int64_t words = (int64_t)instruction.low >> 34;
  if (arch >= 90) words = words * 256 + (int64_t)(instruction.low >> 16 & 255);
  return words < 0 ? (uint64_t)-words / 4 : 0;
}

// For each instruction, how many more loops it lies in than the one before.
static int *find_loops(Arena *arena, const Instruction *code, size_t count, int arch) {
  int *changes = NEW(arena, int, count + 1);
  bool *is_head = NEW(arena, bool, count);
  for (size_t end = count; end > 0; end--) {
    uint64_t length = loop_length(code[end - 1], arch);
    if (!length || length > end || is_head[end - length]) continue;
    is_head[end - length] = true;
    changes[end - length]++;
    changes[end]--;
  }
  return changes;
}

bool spills_find(Spills *out, Str cubin, const char *symbol, int arch) {
  Arena arena = {0};
  Str text = find_section(cubin, text_format(&arena, ".text.%s", symbol));
  size_t count = text.size / sizeof(Instruction);
  const Instruction *code = count ? arena_copy(&arena, text.data, text.size) : NULL;
  const int *changes = find_loops(&arena, code, count, arch);
  float loads[SPILL_DEPTHS] = {0}, stores[SPILL_DEPTHS] = {0}, others[SPILL_DEPTHS] = {0};
  int depth = 0;
  for (size_t i = 0; i < count; i++) {
    depth += changes[i];
    uint64_t opcode = code[i].low & OPCODE_BITS, width = code[i].high >> 9 & 7;
    float *sums = opcode == LOAD_LOCAL ? loads : opcode == STORE_LOCAL ? stores : others;
    sums[MIN(depth, SPILL_DEPTHS - 1)] += sums == others || width < 5 ? 1.0F : width == 5 ? 2 : 4;
  }
  // Loops that ptxas has unrolled count with the one around them.
  for (size_t i = 0, known = 0; count && i < SPILL_DEPTHS; i++) {
    if (others[i] > 0) known = i;
    out->loads[i] = loads[known] / MAX(others[known], 1);
    out->stores[i] = stores[known] / MAX(others[known], 1);
  }
  arena_free(&arena);
  return count;
}
