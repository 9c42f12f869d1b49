#include "cmd/export/device_code.h"

#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "cmd/export/declarations.h"
#include "eval/lang/cuda/scan.h"

// The compiler takes these as empty, and a toolkit may lack them.
#define UNUSED_HEADERS                                                                             \
  "<cublas.h> <cublas_v2.h> <cublasLt.h> <cudnn.h> <cuda_profiler_api.h> <device_functions.h> "    \
  "<math_functions.h> <iostream> <fstream> <sstream> <iomanip> <random> <chrono>"

#define CUDA_FUNCTIONS                                                                             \
  "min max abs fabs fmin fmax fminf fmaxf fabsf fma fmaf exp expf exp2 exp2f log logf sqrt sqrtf " \
  "rsqrt rsqrtf tanh tanhf erf erff pow powf floor floorf ceil ceilf isnan isinf make_float2 "     \
  "make_float3 make_float4 make_int2 make_int4 make_uint2 make_uint4 atomicAdd atomicSub "         \
  "atomicMin atomicMax atomicExch atomicCAS atomicAnd atomicOr atomicXor __ldg __shfl_sync "       \
  "__shfl_xor_sync __shfl_down_sync __shfl_up_sync"

// Code that holds `word` gets `headers` without asking, as it does from the compiler.
static const struct {
  const char *word, *headers;
} implied[] = {
    {"__nv_fp8", "<cuda_fp8.h>"},
    {"nvcuda", "<mma.h>"},
    {"__pipeline_", "<cuda_pipeline.h>"},
    {"CUDART_", "<math_constants.h>"},
    {"std::array", "<array>"},
    {"cub::", "<cub/cub.cuh>"},
    {"cuda::atomic", "<cuda/atomic>"},
    {"cuda::barrier", "<cuda/barrier>"},
    {"cuda::pipeline", "<cuda/pipeline>"},
    {"cuda::memcpy_async", "<cuda/barrier> <cuda/pipeline>"},
    {"cuda::std", "<cuda/std/limits> <cuda/std/type_traits>"},
    {"cooperative_groups", "<cooperative_groups.h>"},
    {"cooperative_groups", "<cooperative_groups/reduce.h> <cooperative_groups/scan.h> "
                           "<cooperative_groups/memcpy_async.h>"},
};

static const char *const macro_prefixes[] = {"FLT_", "DBL_",     "INT_", "UINT_",
                                             "M_",   "INFINITY", "NAN"};

typedef struct {
  size_t offset, removed, order;
  const char *inserted;
} Edit;

typedef struct {
  Arena *arena;
  Source source;
  char *code; // the source without its comments and the preprocessor's lines
  Macros macros;
  VEC(Edit) edits;
  DeviceCode *out;
} Adapter;

static void edit(Adapter *a, const char *at, size_t removed, const char *inserted) {
  PUSH(a->arena, a->edits, (Edit){(size_t)(at - a->code), removed, a->edits.count, inserted});
}

static void read_directive(Adapter *a, Str line) {
  const char *at = str_copy(a->arena, line);
  token_next(&at);
  Str word = token_next(&at);
  if (str_is(word, "define")) {
    Str name = token_next(&at);
    PUSH(a->arena, a->macros, (Macro){name, str_of(at)});
    texts_add_once(&a->out->macros, a->arena, str_copy(a->arena, name));
  }
  Str operand = str_trim(str_of(at));
  bool includes = str_is(word, "include");
  if (includes && !word_among(operand, UNUSED_HEADERS))
    texts_add_once(&a->out->includes, a->arena, str_copy(a->arena, operand));
  if (includes || (str_is(word, "pragma") && str_is(operand, "once")))
    edit(a, line.data, line.size, "");
}

static void take_directives(Adapter *a) {
  for (char *line = a->code, *end; *line; line = end + (*end != 0)) {
    end = line + (scan_end_of_line(line) - line);
    if (line[strspn(line, " \t")] != '#') continue;
    read_directive(a, str_trim(str_between(line, end)));
    memset(line, ' ', (size_t)(end - line));
  }
}

static void imply_headers(Adapter *a) {
  for (size_t i = 0; i < COUNT(implied); i++) {
    if (!strstr(a->code, implied[i].word)) continue;
    for (Str header, rest = str_of(implied[i].headers); str_split(&header, &rest, ' ');)
      texts_add_once(&a->out->includes, a->arena, str_copy(a->arena, header));
  }
  a->out->uses_std = strstr(a->code, "std::") || strstr(a->code, "namespace std");
  a->out->uses_cub = strstr(a->code, "cub::");
}

// A second declaration, in a namespace of its own, keeps the initial value.
static const char *restorable(Adapter *a, const Declaration *d, const char *declaration) {
  Buffer out = {.arena = a->arena};
  size_t id = a->edits.count;
  buffer_printf(&out, "\nnamespace kernelite_initial_%zu { %s }", id, declaration);
  for (size_t i = 0; i < d->names.count; i++) {
    const char *name = str_copy(a->arena, d->names.items[i]);
    buffer_printf(&out, "\nKERNELITE_RESTORE(%s, kernelite_initial_%zu);", name, id);
  }
  return buffer_text(&out);
}

// The host cannot name a function's own variable, so it moves to before the function.
static void hoist(Adapter *a, const Declaration *d, const char *declaration) {
  const char *home = text_format(a->arena, "kernelite_static_%zu", a->edits.count);
  edit(a, d->outermost, 0,
       text_format(a->arena, "namespace %s {\n%s%s\n}\n", home, declaration,
                   restorable(a, d, declaration)));
  Buffer uses = {.arena = a->arena};
  for (size_t i = 0; i < d->names.count; i++)
    buffer_printf(&uses, "using %s::%.*s;", home, STR_ARG(d->names.items[i]));
  edit(a, d->text.data, d->text.size, buffer_text(&uses));
}

static void note_shadowed(Adapter *a, Str name) {
  for (size_t i = 0; i < COUNT(macro_prefixes); i++)
    if (text_starts_with(name.data, macro_prefixes[i]))
      texts_add_once(&a->out->shadowed, a->arena, str_copy(a->arena, name));
}

static bool adapt_variable(Adapter *a, const Declaration *d, Error *err) {
  note_shadowed(a, d->names.items[0]);
  if (d->is_constant) {
    if (d->kind == DECLARED_VARIABLE && d->is_array && !d->placed)
      edit(a, d->declarator, 0, "__device__ ");
    return true;
  }
  if (d->is_template)
    return FAIL_AT(err, a->source, a->source.text + (d->declarator - a->code),
                   "a launcher cannot give a template's variable its initial value again; move it "
                   "out of the template, or use @scratch");
  const char *space = d->placed ? "" : "__device__ ";
  const char *declaration = text_format(a->arena, "%s%.*s", space, STR_ARG(d->text));
  if (d->kind == DECLARED_STATIC) {
    hoist(a, d, declaration);
    return true;
  }
  edit(a, d->text.data, 0, space);
  edit(a, d->text.data + d->text.size, 0, restorable(a, d, declaration));
  return true;
}

static void adapt_function(Adapter *a, const Declaration *d) {
  if (!d->placed) edit(a, d->declarator, 0, "__device__ ");
  if (word_among(d->names.items[0], CUDA_FUNCTIONS) &&
      !memmem(d->text.data, d->text.size, "__global__", 10))
    texts_add_once(&a->out->overloads, a->arena, str_copy(a->arena, d->names.items[0]));
}

// A C name would be the same in every namespace. The compiler's own functions must keep theirs.
static void adapt_linkage(Adapter *a, const Declaration *d) {
  const char *rest = d->text.data + d->text.size, *intrinsic = strstr(rest, "__nv");
  bool is_intrinsic = intrinsic && intrinsic < rest + strcspn(rest, "({;") &&
                      !strstr(str_copy(a->arena, (Str){rest, strcspn(rest, ";")}), "{");
  if (!is_intrinsic) edit(a, d->text.data, d->text.size, "\"C++\"");
}

static int by_place(const void *left, const void *right) {
  const Edit *a = left, *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  return a->order < b->order ? -1 : 1;
}

static const char *apply_edits(Adapter *a) {
  if (a->edits.count) qsort(a->edits.items, a->edits.count, sizeof(Edit), by_place);
  Buffer out = {.arena = a->arena};
  size_t from = 0;
  for (const Edit *e = a->edits.items; e && e < a->edits.items + a->edits.count; e++) {
    if (e->offset < from) continue; // within what was removed
    buffer_append(&out, (Str){a->source.text + from, e->offset - from});
    buffer_puts(&out, e->inserted);
    from = e->offset + e->removed;
  }
  buffer_puts(&out, a->source.text + from);
  return str_copy(a->arena, str_trim(buffer_str(&out)));
}

bool device_code_adapt(DeviceCode *out, Arena *arena, Source source, Error *err) {
  *out = (DeviceCode){0};
  source.text = scan_without_line_directives(arena, unicode_plain_spaces(arena, source.text));
  Adapter adapter = {arena, source, scan_code(arena, source.text), .out = out};
  imply_headers(&adapter);
  take_directives(&adapter);
  Declarations all = declarations_find(arena, adapter.code, adapter.macros);
  for (size_t i = 0; i < all.count; i++) {
    const Declaration *d = &all.items[i];
    if (d->kind == DECLARED_FUNCTION)
      adapt_function(&adapter, d);
    else if (d->kind == DECLARED_LINKAGE)
      adapt_linkage(&adapter, d);
    else if (!adapt_variable(&adapter, d, err))
      return false;
  }
  out->text = apply_edits(&adapter);
  return true;
}
