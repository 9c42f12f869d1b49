// Learning a reference's cuts, with eval/python/judge/windows.py.
#include "eval/judge/budgets.h"
#include "eval/judge/cases/shapes.h"
#include "eval/judge/script.h"
#include "eval/judge/windows.h"

// In the units of workload_work.
#define TRIAL_WORK 1e6

// Shorter axes would hide too much: along one of 1, everything looks independent.
enum { SHORTEST_AXIS = 2 * WINDOW_WIDTH };

typedef struct {
  const Problem *problem;
  Shape least;
} Bounds;

static bool is_within(void *context, const Workload *workload) {
  const Bounds *bounds = context;
  for (size_t i = 0; i < bounds->problem->axes.count; i++)
    if (axis_is_free(&bounds->problem->axes.items[i]) &&
        workload->shape.axes[i] < bounds->least.axes[i])
      return false;
  return true;
}

// A small shape like the workload's. If `kept` is an axis, that one stays as long as it can.
static Workload kernel_run_shape(const Problem *problem, Workload workload, size_t kept) {
  Bounds bounds = {.problem = problem};
  for (size_t i = 0; i < problem->axes.count; i++)
    bounds.least.axes[i] = MIN(workload.shape.axes[i], i == kept ? INT64_MAX : SHORTEST_AXIS);
  while (workload_work(problem, &workload) > TRIAL_WORK) {
    if (workload_shrink(&workload, problem, is_within, &bounds)) continue;
    if (kept >= problem->axes.count || bounds.least.axes[kept] <= SHORTEST_AXIS) break;
    bounds.least.axes[kept] = SHORTEST_AXIS;
  }
  return workload;
}

// Replaces `*cuts`, unless the shape is too costly.
static bool try_shape(const cJSON **cuts, Oracle *oracle, const Workload *workload,
                      const char *function, Error *err) {
  Arena arena = {0};
  TestCase test_case = {&arena, .draw = {*workload, DISTRIBUTION_NORMAL, .seed = oracle->seed}};
  bool affordable;
  if (!oracle_affords(&affordable, oracle, &test_case, LIMIT_CHECK, err)) return false;
  if (!affordable) return true;
  DeviceTensors *stage = &oracle->stage;
  SharedTensors sheet;
  const cJSON *result = NULL;
  if (device_tensors_reset(stage, &test_case.draw, err) &&
      script_load(&sheet, &arena, &oracle->reference, &stage->scope, stage->bindings, 0, err)) {
    cJSON_AddNumberToObject(sheet.request, "width", WINDOW_WIDTH);
    cJSON_AddItemReferenceToObject(sheet.request, "cuts", (cJSON *)json_get(*cuts, "cuts"));
    result = script_call(&sheet, function, &stage->scope, err);
  }
  if (result)
    *cuts = json_parse(&oracle->arena, (Source){"", json_print(&oracle->arena, result)}, err);
  arena_free(&arena);
  return result && *cuts;
}

static bool is_cut(const Problem *problem, const cJSON *cuts, const Axis *axis) {
  const cJSON *cut, *list = json_get(cuts, "cuts");
  cJSON_ArrayForEach (cut, list) {
    uint64_t tensor = json_integer(cut, "tensor", -1), dim = json_integer(cut, "dim", -1);
    if (tensor < problem->tensors.count && dim < problem->tensors.items[tensor].shape.count &&
        expr_uses(problem->tensors.items[tensor].shape.items[dim], axis->name))
      return true;
  }
  return false;
}

// The workload where an axis is longest.
static const Workload *longest(const Problem *problem, size_t axis) {
  const Workload *best = problem->workloads.items;
  for (size_t i = 1; i < problem->workloads.count; i++)
    if (problem->workloads.items[i].shape.axes[axis] > best->shape.axes[axis])
      best = &problem->workloads.items[i];
  return best;
}

static const Workload *largest(const Problem *problem) {
  const Workload *best = problem->workloads.items;
  for (size_t i = 1; i < problem->workloads.count; i++)
    if (workload_work(problem, &problem->workloads.items[i]) > workload_work(problem, best))
      best = &problem->workloads.items[i];
  return best;
}

// Each cut must also hold where its axis is long, since a position may count only from some way in.
bool windows_prepare(Oracle *oracle, Error *err) {
  Script *script = oracle->reference.script;
  if (!script || script->cuts) return true;
  const Problem *problem = oracle->problem;
  const cJSON *cuts = json_new_object(&oracle->arena);
  Workload shape = kernel_run_shape(problem, *largest(problem), MAX_AXES);
  if (!try_shape(&cuts, oracle, &shape, "windows.find", err)) return false;
  for (size_t i = 0; i < problem->axes.count; i++) {
    if (!axis_is_free(&problem->axes.items[i]) || !is_cut(problem, cuts, &problem->axes.items[i]))
      continue;
    shape = kernel_run_shape(problem, *longest(problem, i), i);
    if (!try_shape(&cuts, oracle, &shape, "windows.confirm", err)) return false;
  }
  script->cuts = cuts;
  return true;
}
