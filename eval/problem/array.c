#include "eval/problem/array.h"

#include <inttypes.h>
#include <string.h>

void array_decode(double *out, const Array *array, uint64_t first, size_t count) {
  size_t size = dtype_info(array->dtype)->size, run = array->layout.dense ? count : 1;
  size_t distinct = array->layout.span == 1 ? MIN(count, 1) : count;
  for (size_t i = 0; i < distinct; i += run)
    dtype_decode(out + i, array->dtype,
                 array->data + layout_offset(&array->layout, first + i) * size, run);
  for (size_t i = distinct; i < count; i++) out[i] = out[0];
}

Str array_bytes(const Array *array) {
  return (Str){array->data, array->layout.span * dtype_info(array->dtype)->size};
}

Array array_corner(const Array *array, const Layout *part) {
  Array corner = *array;
  for (size_t i = 0; i < corner.layout.rank; i++) corner.layout.dims[i] = part->dims[i];
  layout_finish(&corner.layout, true);
  return corner;
}

Array array_convert(Arena *arena, const Array *from, Dtype dtype, const Layout *layout) {
  size_t size = dtype_info(dtype)->size;
  char *data = NEW(arena, char, layout->span *size);
  double values[256];
  size_t run = layout->dense && dtype != from->dtype ? COUNT(values) : 1;
  for (uint64_t i = 0; i < layout->count; i += run) {
    char *element = data + layout_offset(layout, i) * size;
    if (dtype == from->dtype) {
      memcpy(element, from->data + layout_offset(&from->layout, i) * size, size);
    } else {
      array_decode(values, from, i, MIN(run, layout->count - i));
      dtype_encode(element, dtype, values, MIN(run, layout->count - i));
    }
  }
  return (Array){dtype, *layout, data};
}

const char *layout_spell(Arena *arena, const int64_t *values, size_t rank) {
  Buffer out = {.arena = arena};
  buffer_putc(&out, '[');
  for (size_t i = 0; i < rank; i++) buffer_printf(&out, "%s%" PRId64, i ? ", " : "", values[i]);
  buffer_putc(&out, ']');
  return buffer_text(&out);
}
