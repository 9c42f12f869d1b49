#include "eval/judge/plan.h"

#include <inttypes.h>
#include <math.h>

#include "eval/judge/tensor_map.h"

enum { MAX_BLOCK_THREADS = 1024, MAX_ITERATIONS = 1 << 20 };
enum { HOPPER = 90, MAX_CLUSTER_BLOCKS = 16 };

// These hold on every chip.
static const int64_t block_limits[3] = {1024, 1024, 64};
static const int64_t grid_limits[3] = {INT32_MAX, 65535, 65535};

typedef struct {
  Arena *arena;
  const Loaded *loaded;
  const Binding *bindings;
  size_t binding_count; // a buffer's value past these is a tensor map's
  Scope scope;
  Steps steps;
  int64_t iterations;
  Error *err;
} Planner;

Scope plan_scope(Arena *arena, const Loaded *loaded, const Scope *numbers) {
  Scope scope = scope_copy(arena, numbers);
  chip_scope(arena, &scope, &loaded->device->info.chip);
  tuning_scope(arena, &scope, loaded->kernel, &loaded->tuning);
  return scope;
}

static bool convert_integer(uint64_t *out, Value value, const Param *param) {
  if (value.kind == VALUE_REAL && fabs(value.real) >= 0x1p63) return false;
  int64_t integer = value.kind == VALUE_REAL ? (int64_t)value.real : value.integer;
  *out = (uint64_t)integer;
  if (param->size >= sizeof integer) return true;
  int64_t half = (int64_t)1 << (8 * param->size - 1);
  return integer >= -half && integer < (param->kind == PARAM_SIGNED ? half : 2 * half);
}

static Dtype float_dtype(const Param *param) {
  if (param->kind == PARAM_FLOAT) return param->size == 8 ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
  return param->kind == PARAM_HALF ? DTYPE_FLOAT16 : DTYPE_BFLOAT16;
}

// NULL, or why the value does not suit the parameter.
static const char *convert(uint64_t *out, Planner *p, Value value, const Param *param) {
  if (param->kind == PARAM_OTHER)
    return "cannot be passed; take only pointers, numbers and tensor maps";
  if (value.kind == VALUE_BUFFER) {
    *out = p->bindings[value.integer].memory->address;
    return param->kind == PARAM_POINTER ? NULL : "is a buffer";
  }
  double real = value_as_real(value);
  switch (param->kind) {
  case PARAM_POINTER: return real == 0 ? NULL : "is a number, not a buffer";
  case PARAM_BOOL: *out = real != 0; return NULL;
  case PARAM_SIGNED:
  case PARAM_UNSIGNED:
    return convert_integer(out, value, param)
               ? NULL
               : text_format(p->arena, "is %.0f, which does not fit", real);
  default: dtype_encode(out, float_dtype(param), &real, 1); return NULL;
  }
}

static bool needs_hopper(Planner *p, const Expr *expr, const char *what) {
  return p->loaded->device->info.chip.arch >= HOPPER ||
         FAIL_EXPR(p->err, expr, "this chip has no %s; they need arch >= %d", what, HOPPER);
}

static bool is_map(const Planner *p, Value value) {
  return value.kind == VALUE_BUFFER && (size_t)value.integer >= p->binding_count;
}

static bool plan_map(TensorMap *out, Planner *p, Value value, const Expr *expr,
                     const Param *param) {
  if (param->kind != PARAM_OTHER || param->size != TENSOR_MAP_BYTES)
    return FAIL_EXPR(p->err, expr,
                     "a tensor map is passed as `const __grid_constant__ CUtensorMap`, not as %s",
                     param->spelling);
  const MapDirective *directive = &p->loaded->kernel->maps.items[value.integer - p->binding_count];
  return needs_hopper(p, expr, "tensor maps") &&
         tensor_map_plan(out, directive, &p->scope, p->bindings, p->binding_count, p->err);
}

static bool plan_arguments(LaunchStep *step, Planner *p, const Directive *launch,
                           const Entry *entry) {
  LaunchArgument *args = NEW(p->arena, LaunchArgument, launch->args.count);
  for (size_t i = 0; i < launch->args.count; i++) {
    const Expr *expr = launch->args.items[i];
    Value value;
    if (!expr_evaluate(&value, expr, &p->scope, p->err)) return false;
    void *bytes = NEW(p->arena, uint64_t, TENSOR_MAP_BYTES / 8);
    args[i] = (LaunchArgument){bytes, entry->params.items[i].size, is_map(p, value)};
    if (is_map(p, value)) {
      if (!plan_map(bytes, p, value, expr, &entry->params.items[i])) return false;
      continue;
    }
    const char *why = convert(bytes, p, value, &entry->params.items[i]);
    if (why)
      return FAIL_EXPR(p->err, expr, "parameter %zu of `%s` has the type %s, but `%.*s` %s", i + 1,
                       entry->name, entry->params.items[i].spelling, STR_ARG(expr_text(expr)), why);
  }
  step->args = args;
  step->arg_count = launch->args.count;
  return true;
}

static bool plan_dimensions(Dim3 *out, Planner *p, const Expr *const exprs[3], bool is_grid) {
  const int64_t *limits = is_grid ? grid_limits : block_limits;
  int64_t sizes[3] = {1, 1, 1}, least = is_grid ? 0 : 1;
  for (int i = 0; i < 3 && exprs[i]; i++) {
    if (!expr_integer(&sizes[i], exprs[i], &p->scope, p->err)) return false;
    if (sizes[i] < least || sizes[i] > limits[i])
      return FAIL_EXPR(p->err, exprs[i],
                       "the %s's %c is %" PRId64 ", but must be from %" PRId64 " to %" PRId64,
                       is_grid ? "grid" : "block", "xyz"[i], sizes[i], least, limits[i]);
  }
  *out = (Dim3){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
  return true;
}

static bool plan_shared(LaunchStep *step, Planner *p, const Directive *launch, const Entry *entry) {
  if (!launch->shared_bytes) return true;
  int64_t bytes, room = p->loaded->device->info.chip.shared_per_block - entry->shared_bytes;
  if (!expr_integer(&bytes, launch->shared_bytes, &p->scope, p->err)) return false;
  step->shared_bytes = (uint32_t)bytes;
  return (bytes >= 0 && bytes <= room) ||
         FAIL_EXPR(p->err, launch->shared_bytes,
                   "this asks for %" PRId64 " bytes of shared memory, but the chip has %" PRId64
                   " left for a block of `%s`",
                   bytes, room, entry->name);
}

// Plans the block, and gives how many such fit on an SM.
static bool plan_block(int *occupancy, LaunchStep *step, Planner *p, const Directive *launch,
                       const Entry *entry) {
  if (!plan_dimensions(&step->block, p, launch->block, false) ||
      !plan_shared(step, p, launch, entry))
    return false;
  uint32_t threads = step->block.x * step->block.y * step->block.z;
  if (threads > MAX_BLOCK_THREADS)
    return FAIL_EXPR(p->err, launch->block[0], "the block has %u threads; the most is %d", threads,
                     MAX_BLOCK_THREADS);
  Device *device = p->loaded->device;
  if (!device->ops->occupancy(occupancy, device, p->loaded->module, step->entry, threads,
                              step->shared_bytes, p->err))
    return false;
  return *occupancy > 0 ||
         FAIL_EXPR(p->err, launch->block[0],
                   "a block of %u threads of `%s`, with %d registers each, cannot be launched; use "
                   "fewer threads, or set __launch_bounds__ to the block's size",
                   threads, entry->name, entry->registers);
}

static bool plan_cluster(LaunchStep *step, Planner *p, const Directive *launch) {
  const Expr *const *exprs = launch->cluster;
  if (!exprs[0]) return true;
  int64_t sizes[3] = {1, 1, 1}, grid[3] = {step->grid.x, step->grid.y, step->grid.z}, blocks = 1;
  for (int i = 0; i < 3 && exprs[i]; i++) {
    if (!expr_integer(&sizes[i], exprs[i], &p->scope, p->err)) return false;
    if (sizes[i] < 1 || grid[i] % sizes[i])
      return FAIL_EXPR(p->err, exprs[i],
                       "the cluster's %c is %" PRId64 ", which does not divide the grid's %" PRId64,
                       "xyz"[i], sizes[i], grid[i]);
    if ((blocks *= sizes[i]) > MAX_CLUSTER_BLOCKS)
      return FAIL_EXPR(p->err, exprs[i], "a cluster has at most %d blocks", MAX_CLUSTER_BLOCKS);
  }
  step->cluster = (Dim3){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
  return needs_hopper(p, exprs[0], "clusters");
}

static bool plan_cooperation(LaunchStep *step, Planner *p, const Directive *launch, int occupancy) {
  double blocks = (double)step->grid.x * step->grid.y * step->grid.z;
  int resident = occupancy * p->loaded->device->info.chip.sm_count;
  step->cooperative = launch->cooperative;
  return !launch->cooperative || blocks <= resident ||
         FAIL_EXPR(p->err, launch->grid[0],
                   "a cooperative grid has at most occupancy * sm_count = %d blocks, not %.0f",
                   resident, blocks);
}

static bool add_step(Planner *p, const Directive *directive, Step step) {
  if (p->steps.count == PLAN_MAX_STEPS)
    return FAIL_AT(p->err, p->loaded->kernel->source, directive->name.data,
                   "a run may have at most %d launches", PLAN_MAX_STEPS);
  step.line = directive->line;
  PUSH(p->arena, p->steps, step);
  return true;
}

static bool grid_uses_occupancy(const Directive *launch) {
  for (int i = 0; i < 3 && launch->grid[i]; i++)
    if (expr_uses(launch->grid[i], "occupancy")) return true;
  return false;
}

// The grid comes first where it can: when it is empty, the block need not make sense.
static bool plan_launch(Planner *p, const Directive *launch, size_t function) {
  const Entry *entry = &p->loaded->binary.entries.items[function];
  LaunchStep step = {.entry = function};
  int occupancy = 0;
  if (grid_uses_occupancy(launch) && !plan_block(&occupancy, &step, p, launch, entry)) return false;
  scope_set(p->arena, &p->scope, "occupancy", value_integer(occupancy));
  if (!plan_dimensions(&step.grid, p, launch->grid, true)) return false;
  p->scope.count--;
  if (!step.grid.x || !step.grid.y || !step.grid.z) return true;
  return (occupancy || plan_block(&occupancy, &step, p, launch, entry)) &&
         plan_cluster(&step, p, launch) && plan_cooperation(&step, p, launch, occupancy) &&
         plan_arguments(&step, p, launch, entry) &&
         add_step(p, launch, (Step){STEP_LAUNCH, .launch = step});
}

static bool plan_range(Planner *p, size_t begin, size_t end);

static bool plan_loop(Planner *p, const Directive *loop, size_t body) {
  int64_t count;
  if (!expr_integer(&count, loop->count, &p->scope, p->err)) return false;
  if (count > MAX_ITERATIONS - p->iterations)
    return FAIL_EXPR(p->err, loop->count, "the loops repeat more than %d times", MAX_ITERATIONS);
  p->iterations += MAX(count, 0);
  size_t counter = p->scope.count;
  scope_set(p->arena, &p->scope, str_copy(p->arena, loop->name), value_integer(0));
  for (int64_t i = 0; i < count; i++) {
    p->scope.items[counter].value.integer = i;
    if (!plan_range(p, body, loop->end)) return false;
  }
  p->scope.count--;
  return true;
}

static bool plan_directive(Planner *p, size_t index) {
  const Directive *directive = &p->loaded->kernel->directives.items[index];
  if (directive->kind == DIRECTIVE_FOR) return plan_loop(p, directive, index + 1);
  bool holds;
  if (!expr_holds(&holds, directive->condition, &p->scope, p->err)) return false;
  if (!holds) return true;
  if (directive->kind == DIRECTIVE_LAUNCH)
    return plan_launch(p, directive, p->loaded->functions.of_directive[index]);
  size_t binding = (size_t)scope_find(&p->scope, directive->name)->integer;
  return add_step(p, directive, (Step){STEP_MEMSET, .memset = {binding}});
}

static bool plan_range(Planner *p, size_t begin, size_t end) {
  const Directive *directives = p->loaded->kernel->directives.items;
  for (size_t i = begin; i < end;
       i = (directives[i].kind == DIRECTIVE_FOR ? directives[i].end : i) + 1)
    if (!plan_directive(p, i)) return false;
  return true;
}

bool plan_steps(Steps *out, Arena *arena, const Loaded *loaded, const Scope *numbers,
                const Binding *bindings, Error *err) {
  const Kernel *kernel = loaded->kernel;
  size_t count = kernel->problem->tensors.count + kernel->scratch.count;
  Planner planner = {arena,     loaded, bindings, count, plan_scope(arena, loaded, numbers),
                     .err = err};
  for (size_t i = 0; i < count + kernel->maps.count; i++)
    scope_set(arena, &planner.scope,
              i < count ? bindings[i].name : str_copy(arena, kernel->maps.items[i - count].name),
              (Value){VALUE_BUFFER, .integer = (int64_t)i});
  bool ok = plan_range(&planner, 0, kernel->directives.count);
  *out = planner.steps;
  return ok;
}
