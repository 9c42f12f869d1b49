// Arrays as NumPy's and safetensors' files hold them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/unicode.h"
#include "eval/problem/array.h"
#include "eval/problem/scan.h"

#define NPY_MAGIC "\x93NUMPY"

static const struct {
  const char *npy, *safetensors;
} codes[DTYPE_COUNT] = {
    {"<f8", "F64"},    {"<f4", "F32"}, {"<f2", "F16"},  {NULL, "BF16"}, {NULL, "F8_E4M3"},
    {NULL, "F8_E5M2"}, {"<i8", "I64"}, {"<i4", "I32"},  {"<u4", "U32"}, {"<i2", "I16"},
    {"|i1", "I8"},     {"|u1", "U8"},  {"|b1", "BOOL"},
};

static bool find_dtype(Dtype *out, Str code, bool npy, Error *err) {
  for (*out = 0; *out < DTYPE_COUNT; ++*out) {
    const char *known = npy ? codes[*out].npy : codes[*out].safetensors;
    if (known && str_is(code, known)) return true;
  }
  return FAIL(err, ERROR_INPUT, "its dtype `%.*s` is not supported", STR_ARG(code));
}

static bool add_dim(Layout *layout, int64_t size, Error *err) {
  if (layout->rank == MAX_RANK || size < 0)
    return FAIL(err, ERROR_INPUT, "its shape is not a list of up to %d sizes", MAX_RANK);
  layout->dims[layout->rank++] = size;
  return true;
}

static bool take_data(Array *out, Str data, bool strided, Error *err) {
  out->data = data.data;
  if (layout_finish(&out->layout, strided) &&
      out->layout.count * dtype_info(out->dtype)->size <= data.size)
    return true;
  return FAIL(err, ERROR_INPUT, "it is shorter than its header says");
}

// Splits `bytes` into a header, whose length stands in its first `width` bytes, and the rest.
static const char *take_header(Arena *arena, Str *bytes, size_t width, Error *err) {
  uint64_t size = 0;
  if (bytes->size >= width) memcpy(&size, bytes->data, width);
  if (bytes->size < width || size > bytes->size - width) {
    error_set(err, ERROR_INPUT, "its header is damaged");
    return NULL;
  }
  Str header = {bytes->data + width, size};
  *bytes = (Str){header.data + size, bytes->size - width - size};
  return unicode_repair(arena, header);
}

// What follows `'key':` in the header, which is a Python dictionary.
static const char *npy_field(const char *header, const char *key) {
  const char *at = strstr(header, key);
  at = at ? strchr(at, ':') : NULL;
  return at ? at + 1 : "";
}

static bool parse_npy(Array *out, Arena *arena, Str bytes, Error *err) {
  if (bytes.size < 8 || memcmp(bytes.data, NPY_MAGIC, 6) != 0)
    return FAIL(err, ERROR_INPUT, "it does not start as a .npy file does");
  Str rest = {bytes.data + 8, bytes.size - 8};
  const char *header = take_header(arena, &rest, bytes.data[6] == 1 ? 2 : 4, err);
  if (!header) return false;
  const char *code = npy_field(header, "descr"), *shape = npy_field(header, "shape");
  if (!scan_token(&code, "'") || !scan_token(&shape, "("))
    return FAIL(err, ERROR_INPUT, "its header names no plain dtype and shape");
  if (!find_dtype(&out->dtype, (Str){code, strcspn(code, "'")}, true, err)) return false;
  for (char *end; !scan_token(&shape, ")"); shape = end + (*end == ',')) {
    int64_t size = strtoll(shape, &end, 10);
    if (!add_dim(&out->layout, end > shape ? size : -1, err)) return false;
  }
  const char *order = npy_field(header, "fortran_order");
  if (!take_data(out, rest, false, err)) return false;
  if (!scan_word(&order, "True") || out->layout.count == 0) return true;
  for (size_t i = 0; i < out->layout.rank; i++)
    out->layout.strides[i] = i ? out->layout.strides[i - 1] * out->layout.dims[i - 1] : 1;
  return take_data(out, rest, true, err);
}

static const cJSON *pick_tensor(Arena *arena, const cJSON *header, const char *key, Error *err) {
  Texts names = {0};
  const cJSON *member;
  cJSON_ArrayForEach (member, header) {
    if (member->string && json_get(member, "data_offsets")) PUSH(arena, names, member->string);
  }
  if (!key && names.count == 1) key = names.items[0];
  member = key ? json_get(header, key) : NULL;
  if (!key)
    error_set(err, ERROR_INPUT, "it holds %zu tensors; name one with `key`", names.count);
  else if (!member)
    error_set(err, ERROR_INPUT, "it holds no `%s`%s", key,
              did_you_mean(arena, str_of(key), names.items, names.count));
  return member;
}

static int64_t size_or_none(const cJSON *json) {
  return json_is_integer(json) ? (int64_t)json->valuedouble : -1;
}

static bool parse_safetensors(Array *out, Arena *arena, Str bytes, const char *key, Error *err) {
  const char *text = take_header(arena, &bytes, 8, err);
  const cJSON *header = text ? json_parse(arena, (Source){"its header", text}, err) : NULL;
  const cJSON *tensor = header ? pick_tensor(arena, header, key, err) : NULL;
  if (!tensor || !find_dtype(&out->dtype, str_of(json_string(tensor, "dtype", "")), false, err))
    return false;
  const cJSON *size, *shape = json_get(tensor, "shape");
  cJSON_ArrayForEach (size, shape) {
    if (!add_dim(&out->layout, size_or_none(size), err)) return false;
  }
  uint64_t begin = (uint64_t)size_or_none(cJSON_GetArrayItem(json_get(tensor, "data_offsets"), 0));
  begin = MIN(begin, bytes.size);
  return take_data(out, (Str){bytes.data + begin, bytes.size - begin}, false, err);
}

bool array_parse(Array *out, Arena *arena, const char *name, Str bytes, const char *key,
                 Error *err) {
  *out = (Array){0};
  bool ok = text_ends_with(name, ".npy") ? parse_npy(out, arena, bytes, err)
            : text_ends_with(name, ".safetensors")
                ? parse_safetensors(out, arena, bytes, key, err)
                : FAIL(err, ERROR_INPUT, "only .npy and .safetensors files can fill a tensor");
  if (!ok) error_prefix(err, "cannot use %s: ", name);
  return ok;
}

static void write_npy_header(Buffer *out, Dtype dtype, const Layout *layout) {
  enum { PREAMBLE = 10, ALIGNMENT = 64 };
  Buffer header = {.arena = out->arena};
  buffer_printf(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (", codes[dtype].npy);
  for (size_t i = 0; i < layout->rank; i++) buffer_printf(&header, "%" PRId64 ",", layout->dims[i]);
  buffer_puts(&header, ")}");
  while ((PREAMBLE + header.size + 1) % ALIGNMENT) buffer_putc(&header, ' ');
  buffer_putc(&header, '\n');
  const char version_and_size[] = {1, 0, (char)header.size, (char)(header.size >> 8)};
  buffer_puts(out, NPY_MAGIC);
  buffer_append(out, (Str){version_and_size, sizeof version_and_size});
  buffer_append(out, buffer_str(&header));
}

Str array_to_npy(Arena *arena, const Array *array) {
  Dtype stored = codes[array->dtype].npy ? array->dtype : DTYPE_FLOAT32;
  Layout dense = array->layout;
  layout_finish(&dense, false);
  Array converted = array_convert(arena, array, stored, &dense);
  Buffer out = {.arena = arena};
  write_npy_header(&out, stored, &dense);
  buffer_append(&out, array_bytes(&converted));
  return buffer_str(&out);
}
