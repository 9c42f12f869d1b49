// Running a reference on the window around a spot.
#include "eval/judge/windows.h"

#include <math.h>
#include <string.h>

#include "eval/judge/budgets.h"
#include "eval/judge/script.h"

// Reading fewer elements in a row costs as much, since the simulator makes them in pages.
#define SHORTEST_READ 128.0

// A box of each tensor. One that is not cut is all of it.
typedef struct {
  size_t result;
  Scope scope;
  Array *boxes;
  int64_t (*starts)[MAX_RANK];
} Window;

typedef struct {
  const Program *program;
  const Scope *scope;
  const Binding *bindings;
  Array *tensors; // their layouts
} Prober;

static void narrow(Window *window, const Prober *p, uint64_t tensor, uint64_t dim, int64_t start) {
  if (tensor >= p->program->problem->tensors.count) return;
  Layout *box = &window->boxes[tensor].layout;
  if (dim >= box->rank || box->dims[dim] <= WINDOW_WIDTH || start + WINDOW_WIDTH > box->dims[dim])
    return;
  box->dims[dim] = WINDOW_WIDTH;
  window->starts[tensor][dim] = start;
  layout_finish(box, false);
}

static uint64_t item(const cJSON *list, int index) {
  const cJSON *number = cJSON_GetArrayItem(list, index);
  return json_is_integer(number) ? (uint64_t)(int64_t)number->valuedouble : UINT64_MAX;
}

static void apply_cut(Window *window, Arena *arena, const Prober *p, const cJSON *cut,
                      const int64_t *place) {
  const Layout *whole = &p->tensors[window->result].layout;
  uint64_t dim = json_integer(cut, "dim", -1);
  if (dim >= whole->rank || whole->dims[dim] <= WINDOW_WIDTH) return;
  int64_t start = MIN(place[dim], whole->dims[dim] - WINDOW_WIDTH);
  narrow(window, p, window->result, dim, start);
  const cJSON *pair, *inputs = json_get(cut, "inputs");
  cJSON_ArrayForEach (pair, inputs) narrow(window, p, item(pair, 0), item(pair, 1), start);
  const char *axis = json_string(cut, "axis", NULL);
  if (axis) scope_set(arena, &window->scope, axis, value_integer(WINDOW_WIDTH));
}

static Window window_around(Arena *arena, const Prober *p, const SampledElement *spot) {
  size_t count = p->program->problem->tensors.count;
  Window window = {spot->binding, scope_copy(arena, p->scope),
                   arena_copy(arena, p->tensors, count * sizeof(Array)),
                   arena_alloc(arena, count, sizeof *window.starts)};
  int64_t place[MAX_RANK];
  layout_coordinates(place, &p->tensors[spot->binding].layout, spot->index);
  const cJSON *cut, *cuts = json_get(p->program->script->cuts, "cuts");
  cJSON_ArrayForEach (cut, cuts)
    if (json_integer(cut, "tensor", -1) == (int64_t)spot->binding)
      apply_cut(&window, arena, p, cut, place);
  for (size_t i = 0; i < count; i++)
    if (i != spot->binding && p->bindings[i].access == ACCESS_OUTPUT)
      window.boxes[i].layout = (Layout){.rank = window.boxes[i].layout.rank, .dense = true};
  return window;
}

// How many elements of a box lie in a row in the whole.
static uint64_t stretch_of(const Layout *box, const Layout *whole) {
  if (box->count == whole->count) return whole->span;
  uint64_t stretch = 1;
  for (size_t i = box->rank; i-- && (uint64_t)whole->strides[i] == stretch;)
    stretch *= (uint64_t)box->dims[i];
  return stretch;
}

static double cost_of(const Window *window, const Prober *p) {
  double elements = 0;
  for (size_t i = 0; i < p->program->problem->tensors.count; i++) {
    const Layout *box = &window->boxes[i].layout, *whole = &p->tensors[i].layout;
    if (!box->span) continue;
    double waste = fmax(SHORTEST_READ / (double)stretch_of(box, whole), 1);
    elements += fmin((double)box->span * waste, (double)whole->span);
  }
  double share = (double)window->boxes[window->result].layout.count /
                 (double)p->tensors[window->result].layout.count;
  return script_cost(elements, share * script_flops(p->program->script, p->scope));
}

static bool gather(const Window *window, const Prober *p, size_t tensor, Error *err) {
  const Array *box = &window->boxes[tensor];
  const Layout *whole = &p->tensors[tensor].layout;
  Device *device = p->program->device;
  size_t size = dtype_info(box->dtype)->size;
  uint64_t stretch = stretch_of(&box->layout, whole);
  for (uint64_t first = 0; first < box->layout.span; first += stretch) {
    int64_t place[MAX_RANK], offset = 0;
    layout_coordinates(place, &box->layout, first);
    for (size_t i = 0; i < whole->rank; i++)
      offset += (window->starts[tensor][i] + place[i]) * whole->strides[i];
    if (!device->ops->read((char *)box->data + first * size, device, p->bindings[tensor].memory,
                           (size_t)offset * size, stretch * size, err))
      return false;
  }
  return true;
}

static void read_spot(SampledElement *spot, const Window *window, const Prober *p) {
  if (spot->binding != window->result) return;
  const Array *box = &window->boxes[window->result];
  int64_t place[MAX_RANK], offset = 0;
  layout_coordinates(place, &p->tensors[window->result].layout, spot->index);
  for (size_t i = 0; i < box->layout.rank; i++) {
    int64_t inside = place[i] - window->starts[window->result][i];
    if (inside < 0 || inside >= box->layout.dims[i]) return;
    offset += inside * box->layout.strides[i];
  }
  size_t size = dtype_info(box->dtype)->size;
  memcpy(&spot->bits, box->data + (size_t)offset * size, size);
  spot->known = true;
}

static bool run_window(SampledElements spots, Arena *arena, const Window *window, const Prober *p,
                       Error *err) {
  SharedTensors sheet;
  if (!shared_tensors_open(&sheet, arena, p->program->script, &window->scope, window->boxes,
                           SIZE_MAX, err))
    return false;
  for (size_t i = 0; i < p->program->problem->tensors.count; i++)
    if (p->bindings[i].access != ACCESS_OUTPUT && !gather(window, p, i, err)) return false;
  cJSON_AddNumberToObject(sheet.request, "tensor", (double)window->result);
  if (!script_call(&sheet, "windows.answer", p->scope, err)) return false;
  for (size_t i = 0; i < spots.count; i++) read_spot(&spots.items[i], window, p);
  return true;
}

bool windows_probe(SampledElements *out, Arena *arena, const Program *program, const Scope *scope,
                   const Binding *bindings, const RunOptions *request, Error *err) {
  Prober p = {program, scope, .bindings = bindings};
  if (!script_layouts(&p.tensors, arena, program->script, scope, err)) return false;
  for (size_t i = 0; i < request->spots.count; i++)
    PUSH(arena, *out,
         (SampledElement){request->spots.items[i].binding, .index = request->spots.items[i].index});
  double spent = 0;
  bool ok = true;
  for (size_t i = 0; ok && i < out->count && spent < BUDGET_WINDOWS; i++) {
    const SampledElement *spot = &out->items[i];
    if (spot->known || !p.tensors[spot->binding].layout.dense) continue;
    Arena scratch = {0};
    Window window = window_around(&scratch, &p, spot);
    double cost = cost_of(&window, &p);
    if (cost <= (double)request->warp_instruction_limit) {
      spent += cost;
      ok = run_window(*out, &scratch, &window, &p, err);
    }
    arena_free(&scratch);
  }
  return ok;
}
