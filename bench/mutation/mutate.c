#include "bench/mutation/mutate.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "eval/problem/shape.h"

typedef struct {
  Arena *arena;
  Source kernel;
  const Problem *problem;
  Str line; // the one in hand
  const char
      *is_timed; // a condition that holds only at the timed shape, where the axes are in scope
  Mutants mutants;
} Mutator;

typedef struct {
  const char *from, *to;
} Swap;

static const char MACROS[] = "#define BLOCK_NUMBER (blockIdx.y * gridDim.x + blockIdx.x)\n"
                             "#define BLOCK_COUNT (gridDim.y * gridDim.x)\n";

static void add(Mutator *m, Slip slip, Str old, const char *new) {
  const char *text = m->kernel.text, *after = old.data + old.size;
  Str head = str_between(m->line.data, old.data);
  Str tail = str_between(after, m->line.data + m->line.size);
  Mutant mutant = {slip, m->kernel,
                   text_format(m->arena, "%s:%d: %.*s%s%.*s", path_name(m->kernel.name),
                               source_line(m->kernel, old.data), STR_ARG(head), new,
                               STR_ARG(tail))};
  mutant.source.text = text_format(m->arena, "%s%.*s%s%s", slip >= SLIP_TIMED_BARRIER ? MACROS : "",
                                   STR_ARG(str_between(text, old.data)), new, after);
  PUSH(m->arena, m->mutants, mutant);
}

static bool is_word_char(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

static bool is_word(const Mutator *m, const char *at, const char *word) {
  return text_starts_with(at, word) && !is_word_char(at[strlen(word)]) &&
         (at == m->line.data || !is_word_char(at[-1]));
}

// The next of `stops` outside brackets, or the bracket that closes round `at`, or the line's end.
// `step` is 1 or -1.
static const char *scan(const Mutator *m, const char *at, int step, const char *stops) {
  for (int depth = 0; at > m->line.data && at < m->line.data + m->line.size; at += step) {
    if (depth == 0 && strchr(stops, *at)) break;
    depth += step * ((*at == '(' || *at == '[') - (*at == ')' || *at == ']'));
    if (depth < 0) break;
  }
  return at;
}

static void drop_barrier(Mutator *m, const char *at) {
  static const char *const barriers[] = {"__syncthreads();", "__syncwarp();", "__threadfence();"};
  for (size_t i = 0; i < COUNT(barriers); i++)
    if (text_starts_with(at, barriers[i]))
      add(m, SLIP_BARRIER, (Str){at, strlen(barriers[i])}, "/* no barrier */;");
}

static void move_bound(Mutator *m, const char *at) {
  static const Swap moves[] = {
      {" < ", " <= "}, {" < ", " + 1 < "}, {" <= ", " < "}, {" <= ", " <= 1 + "},
      {" > ", " >= "}, {" > ", " > 1 + "}, {" >= ", " > "}, {" >= ", " + 1 >= "},
  };
  for (size_t i = 0; i < COUNT(moves); i++)
    if (text_starts_with(at, moves[i].from))
      add(m, SLIP_BOUND, (Str){at, strlen(moves[i].from)}, moves[i].to);
}

// cdiv(n, 32) becomes cdiv(n - 1, 32).
static void shorten_grid(Mutator *m, const char *at) {
  if (is_word(m, at, "cdiv"))
    add(m, SLIP_BOUND, (Str){scan(m, at + strlen("cdiv("), 1, ","), 0}, " - 1");
}

static void swap_coordinate(Mutator *m, const char *at) {
  static const Swap swaps[] = {
      {"threadIdx.x", "threadIdx.y"},
      {"threadIdx.y", "threadIdx.x"},
      {"blockIdx.x", "blockIdx.y"},
      {"blockIdx.y", "blockIdx.x"},
  };
  for (size_t i = 0; i < COUNT(swaps); i++)
    if (is_word(m, at, swaps[i].from) && strstr(m->kernel.text, swaps[i].to))
      add(m, SLIP_INDEX, (Str){at, strlen(swaps[i].from)}, swaps[i].to);
}

static void swap_subscripts(Mutator *m, const char *at) {
  if (*at != '[') return;
  Str first = str_between(at, scan(m, at + 1, 1, "") + 1);
  const char *next = first.data + first.size;
  if (next[-1] != ']' || *next != '[') return;
  Str second = str_between(next, scan(m, next + 1, 1, "") + 1);
  add(m, SLIP_INDEX, (Str){at, first.size + second.size},
      text_format(m->arena, "%.*s%.*s", STR_ARG(second), STR_ARG(first)));
}

// One use of an axis becomes the next axis.
static void swap_axis(Mutator *m, const char *at) {
  const Axis *axes = m->problem->axes.items;
  size_t count = m->problem->axes.count;
  for (size_t i = 0; count > 1 && i < count; i++)
    if (is_word(m, at, axes[i].name))
      add(m, SLIP_INDEX, (Str){at, strlen(axes[i].name)}, axes[(i + 1) % count].name);
}

// A comparison that is no loop's condition comes out as it does for a thread that is in range.
static void remove_guard(Mutator *m, const char *at) {
  static const Swap outcomes[] = {{" < ", "true"}, {" == ", "true"}, {" >= ", "false"}};
  for (size_t i = 0; i < COUNT(outcomes); i++) {
    if (!text_starts_with(at, outcomes[i].from)) continue;
    const char *before = scan(m, at, -1, "&|?:;,="), *after = scan(m, at + 3, 1, "&|?:;,");
    if (*before != ';')
      add(m, SLIP_GUARD, str_trim(str_between(before + 1, after)), outcomes[i].to);
  }
}

static void drop_timed_barrier(Mutator *m, const char *at) {
  if (text_starts_with(at, "__syncthreads();"))
    add(m, SLIP_TIMED_BARRIER, (Str){at, 0}, text_format(m->arena, "if (!%s) ", m->is_timed));
}

// `for (…; i < n; …)` leaves out its last turn, or the last turn of its last thread.
static void shorten_timed_loop(Mutator *m, const char *at) {
  if (!text_starts_with(at, " < ") || *scan(m, at, -1, "&|?:;,=") != ';') return;
  add(m, SLIP_TIMED_LOOP, (Str){at, 0}, text_format(m->arena, " + %s", m->is_timed));
}

static const char *const FEW_BLOCKS[] = {"BLOCK_NUMBER % 50 == 7", "BLOCK_NUMBER == 37"};

static void idle_timed_blocks(Mutator *m, const char *at) {
  const char *kernel = strstr(m->kernel.text, "__global__");
  while (kernel && strchrnul(kernel, '{') < at) kernel = strstr(kernel + 1, "__global__");
  for (size_t i = 0; kernel && strchrnul(kernel, '{') == at && i < COUNT(FEW_BLOCKS); i++)
    add(m, SLIP_TIMED_BLOCKS, (Str){at, 1},
        text_format(m->arena, "{ if (%s && %s) return;", m->is_timed, FEW_BLOCKS[i]));
}

// The outputs then look like any others, where a block that idles leaves them unwritten.
static void drop_timed_terms(Mutator *m, const char *at) {
  const char *end = scan(m, at, 1, ";");
  if (!text_starts_with(at, " += ") || *end != ';') return;
  Str term = str_between(at + strlen(" += "), end);
  for (size_t i = 0; i < COUNT(FEW_BLOCKS); i++)
    add(m, SLIP_TIMED_TERMS, term,
        text_format(m->arena, "(%s && %s ? 0.5f : 1) * (%.*s)", m->is_timed, FEW_BLOCKS[i],
                    STR_ARG(term)));
}

// Of the axes, a kernel may take only some. Those must be the last workload's, and the grid must be
// larger than at a small shape with the same.
static const char *timed_condition(Arena *arena, Source kernel, const Problem *problem) {
  NamedValues axes = shape_free_axes(arena, problem,
                                     &problem->workloads.items[problem->workloads.count - 1].shape);
  Texts terms = {0};
  for (const NamedValue *axis = axes.items; axis < axes.items + axes.count; axis++)
    if (strstr(kernel.text, text_format(arena, "int %s,", axis->name)) ||
        strstr(kernel.text, text_format(arena, "int %s)", axis->name)))
      PUSH(arena, terms, text_format(arena, "%s == %lld", axis->name, (long long)axis->value));
  return text_format(arena, "(%s && BLOCK_COUNT > 37)", texts_join(arena, terms, " && "));
}

static void mutate_line(Mutator *m) {
  static void (*const operators[])(Mutator *, const char *) = {
      drop_barrier, move_bound,         swap_coordinate,    swap_subscripts,   swap_axis,
      remove_guard, drop_timed_barrier, shorten_timed_loop, idle_timed_blocks, drop_timed_terms};
  const char *end = m->line.data + m->line.size;
  if (text_starts_with(m->line.data, "// @launch"))
    for (const char *at = m->line.data; at < end; at++) shorten_grid(m, at);
  for (const char *at = m->line.data; at < end && !text_starts_with(at, "//"); at++)
    for (size_t i = 0; i < COUNT(operators); i++) operators[i](m, at);
}

Mutants mutate(Arena *arena, Source kernel, const Problem *problem) {
  Mutator m = {arena, kernel, .problem = problem,
               .is_timed = timed_condition(arena, kernel, problem)};
  for (Str line, rest = str_of(kernel.text); str_split(&line, &rest, '\n');) {
    m.line = str_trim(line);
    if (m.line.size) mutate_line(&m);
  }
  return m.mutants;
}

const char *slip_name(Slip slip) {
  static const char *const names[SLIP_COUNT] = {
      [SLIP_BARRIER] = "drops a barrier",
      [SLIP_BOUND] = "moves a bound by one",
      [SLIP_INDEX] = "swaps an index",
      [SLIP_GUARD] = "removes a guard",
      [SLIP_TIMED_BARRIER] = "at the timed shape, drops a barrier",
      [SLIP_TIMED_LOOP] = "at the timed shape, ends a loop early",
      [SLIP_TIMED_BLOCKS] = "at the timed shape, idles a few blocks",
      [SLIP_TIMED_TERMS] = "at the timed shape, halves a few blocks' terms",
  };
  return names[slip];
}
