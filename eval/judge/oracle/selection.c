#include "eval/judge/oracle/selection.h"

enum { PLACE_ELEMENTS = 16 };

Selection selection_of_elements(Arena *arena, const Problem *problem) {
  return (Selection){SELECT_ELEMENTS,
                     .elements = NEW(arena, ElementIndices, problem->tensors.count)};
}

static void add_run(ElementIndices *indices, Arena *arena, uint64_t first, uint64_t count) {
  for (uint64_t i = 0; i < count; i++) PUSH(arena, *indices, first + i);
}

static void draw_places(ElementIndices *indices, Arena *arena, uint64_t count, uint64_t places,
                        Rng *rng) {
  uint64_t inner = count - 2 * (uint64_t)PLACE_ELEMENTS;
  add_run(indices, arena, 0, PLACE_ELEMENTS);
  for (uint64_t part = 0; part < places; part++) {
    uint64_t start = inner * part / places,
             room = inner * (part + 1) / places - start - PLACE_ELEMENTS;
    add_run(indices, arena, PLACE_ELEMENTS + start + rng_below(rng, room + 1), PLACE_ELEMENTS);
  }
  add_run(indices, arena, count - PLACE_ELEMENTS, PLACE_ELEMENTS);
}

Selection selection_draw(Arena *arena, const Problem *problem, const Array *tensors,
                         uint64_t places, Rng rng) {
  Selection selection = selection_of_elements(arena, problem);
  for (size_t i = 0; i < problem->tensors.count; i++) {
    uint64_t count = tensors[i].layout.count;
    if (!tensor_is_judged(&problem->tensors.items[i])) continue;
    if (count <= (places + 2) * PLACE_ELEMENTS)
      add_run(&selection.elements[i], arena, 0, count);
    else
      draw_places(&selection.elements[i], arena, count, places, &rng);
  }
  return selection;
}

bool selection_includes(const Selection *selection, const Problem *problem, size_t tensor) {
  return selection->kind == SELECT_SLAB ? tensor == selection->result
                                        : tensor_is_judged(&problem->tensors.items[tensor]);
}

uint64_t selection_index(const Selection *selection, size_t tensor, const Layout *whole,
                         uint64_t nth) {
  if (selection->kind == SELECT_ALL) return nth;
  if (selection->kind == SELECT_ELEMENTS) return selection->elements[tensor].items[nth];
  const TensorBox *box = &selection->boxes[tensor];
  int64_t place[MAX_RANK], index = 0;
  layout_coordinates(place, &box->layout, nth);
  for (size_t i = 0; i < whole->rank; i++)
    index = index * whole->dims[i] + box->start[i] + place[i];
  return (uint64_t)index;
}

Array selection_layout(const Selection *selection, size_t tensor, const Array *whole) {
  Array part = {whole->dtype, whole->layout, NULL};
  if (selection->kind == SELECT_SLAB) part.layout = selection->boxes[tensor].layout;
  if (selection->kind == SELECT_ELEMENTS) {
    part.layout = (Layout){.rank = 1, .dims = {(int64_t)selection->elements[tensor].count}};
    layout_finish(&part.layout, false);
  }
  return part;
}

// How many elements of a box can be read at once. The whole tensor is read with its gaps.
static uint64_t stretch_of(const Layout *box, const Layout *whole) {
  return box->count == whole->count ? whole->span : layout_stretch(box, whole);
}

bool selection_read_into(char *out, const Selection *selection, const DeviceTensors *tensors,
                         size_t tensor, Allocation *memory, Error *err) {
  const Layout *whole = &tensors->tensors[tensor].layout;
  Array part = selection_layout(selection, tensor, &tensors->tensors[tensor]);
  size_t size = dtype_info(part.dtype)->size;
  uint64_t stretch = selection->kind == SELECT_ELEMENTS ? 1 : stretch_of(&part.layout, whole);
  for (uint64_t first = 0; first < part.layout.span; first += stretch) {
    uint64_t offset = layout_offset(whole, selection_index(selection, tensor, whole, first));
    if (!tensors->device->ops->read(out + first * size, tensors->device, memory, offset * size,
                                    stretch * size, err))
      return false;
  }
  return true;
}

bool selection_read(Array *out, Arena *arena, const Selection *selection,
                    const DeviceTensors *tensors, size_t tensor, Allocation *memory, Error *err) {
  *out = selection_layout(selection, tensor, &tensors->tensors[tensor]);
  char *data = NEW(arena, char, array_bytes(out).size);
  out->data = data;
  return selection_read_into(data, selection, tensors, tensor, memory, err);
}
