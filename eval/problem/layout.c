#include <inttypes.h>

#include "eval/problem/array.h"

#define LARGEST_SPAN 0x1p40

bool layout_finish(Layout *layout, bool strided) {
  double count = 1, span = 1;
  layout->dense = true;
  for (size_t i = layout->rank; i-- && count <= LARGEST_SPAN;) {
    if (!strided) layout->strides[i] = (int64_t)count;
    layout->dense &= layout->strides[i] == (int64_t)count || layout->dims[i] == 1;
    span += (double)(layout->dims[i] - 1) * (double)layout->strides[i];
    count *= (double)layout->dims[i];
  }
  if (count > LARGEST_SPAN || span > LARGEST_SPAN) return false;
  layout->count = (uint64_t)count;
  layout->span = count > 0 ? (uint64_t)span : 0;
  return true;
}

void layout_coordinates(int64_t out[MAX_RANK], const Layout *layout, uint64_t index) {
  for (size_t i = layout->rank; i--; index /= (uint64_t)layout->dims[i])
    out[i] = (int64_t)(index % (uint64_t)layout->dims[i]);
}

uint64_t layout_offset(const Layout *layout, uint64_t index) {
  if (layout->dense) return index;
  int64_t coordinates[MAX_RANK], offset = 0;
  layout_coordinates(coordinates, layout, index);
  for (size_t i = 0; i < layout->rank; i++) offset += coordinates[i] * layout->strides[i];
  return (uint64_t)offset;
}

const char *layout_spell(Arena *arena, const int64_t *values, size_t rank) {
  Buffer out = {.arena = arena};
  buffer_putc(&out, '[');
  for (size_t i = 0; i < rank; i++) buffer_printf(&out, "%s%" PRId64, i ? ", " : "", values[i]);
  buffer_putc(&out, ']');
  return buffer_text(&out);
}

bool layout_fits(const Layout *part, const Layout *whole) {
  for (size_t i = 0; i < part->rank; i++)
    if (part->dims[i] > whole->dims[i]) return false;
  return part->rank == whole->rank;
}
