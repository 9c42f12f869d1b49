// selection.h: which elements of a problem's tensors are compared.
#pragma once

#include "base/rng.h"
#include "eval/judge/device_tensors.h"

// Positions in a tensor, counted in row-major order.
typedef VEC(uint64_t) ElementIndices;

// A box of a tensor. One that is cut is dense, whatever the tensor's strides are.
typedef struct {
  Layout layout;
  int64_t start[MAX_RANK];
} TensorBox;

typedef enum {
  SELECT_ALL,
  SELECT_ELEMENTS,
  SELECT_SLAB, // a box of one result, with the boxes of the inputs that decide it: see slabs.h
} SelectionKind;

// A zeroed one selects everything. Each array has an entry for each of the problem's tensors.
typedef struct {
  SelectionKind kind;
  ElementIndices *elements; // SELECT_ELEMENTS
  TensorBox *boxes;         // SELECT_SLAB, as are the rest
  size_t result;
  NamedValues axes; // those that are shorter within the slab
} Selection;

// With no element yet.
Selection selection_of_elements(Arena *arena, const Problem *problem);

// Runs of 16 elements at the start and at the end of each judged tensor, and at a random place in
// each of so many equal parts of it. A small tensor is selected whole.
Selection selection_draw(Arena *arena, const Problem *problem, const Array *tensors,
                         uint64_t places, Rng rng);

bool selection_includes(const Selection *selection, const Problem *problem, size_t tensor);

// Where the `nth` selected element lies in the tensor, whose layout is `whole`.
uint64_t selection_index(const Selection *selection, size_t tensor, const Layout *whole,
                         uint64_t nth);

// The dtype and the layout of what is selected of a tensor, with no data.
Array selection_layout(const Selection *selection, size_t tensor, const Array *whole);

// Reads what is selected of `memory`, which holds one of the tensors, into room for that layout.
bool selection_read_into(char *out, const Selection *selection, const DeviceTensors *tensors,
                         size_t tensor, Allocation *memory, Error *err);
bool selection_read(Array *out, Arena *arena, const Selection *selection,
                    const DeviceTensors *tensors, size_t tensor, Allocation *memory, Error *err);
