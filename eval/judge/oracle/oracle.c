#include "eval/judge/oracle/oracle.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"

// For the estimate of a cost, in warp instructions.
enum { COST_EFFORT = 100 * 1000, COST_BUDGET = 8 * 1000 * 1000 };

typedef struct WideReference {
  pthread_mutex_t lock;
  Arena arena;
  Toolchain tools;
  bool tried, built;
  ProblemFile file;
} WideReference;

// One run of the reference.
typedef struct {
  Arena scratch;
  const Oracle *oracle;
  const ReferenceRequest *request;
  ReferenceOutput *out;
  DeviceTensors tensors;
  const char *where, *what; // for messages: the inputs, and the file with the shape
} ReferenceRun;

Oracle *oracle_open(Arena *arena, const Problem *problem, Device *device, Toolchain tools,
                    Error *err) {
  Oracle *oracle = NEW(arena, Oracle, 1);
  *oracle = (Oracle){
      problem,
      device,
      tools.limits,
      {problem->reference, "reference", problem, problem, .device = device},
      {problem->inputs, "inputs", problem, problem_for_inputs(arena, problem), .device = device},
      {problem->check, "check", problem, problem_for_check(arena, problem), .device = device},
      NEW(arena, WideReference, 1)};
  *oracle->wide = (WideReference){PTHREAD_MUTEX_INITIALIZER, .tools = tools};
  arena_adopt(arena, &oracle->wide->arena);
  bool ok = problem_file_build(&oracle->reference, arena, tools, err) &&
            problem_file_build(&oracle->generator, arena, tools, err) &&
            problem_file_build(&oracle->checker, arena, tools, err);
  return ok ? oracle : NULL;
}

DeviceTensors oracle_tensors(const Oracle *oracle) {
  return (DeviceTensors){oracle->problem, oracle->device,
                         .generator = oracle->generator.source.text ? &oracle->generator : NULL};
}

Array *oracle_layouts(Arena *arena, const Oracle *oracle, const InputSpec *spec, Error *err) {
  const Problem *problem = oracle->problem;
  Array *arrays = NEW(arena, Array, problem->tensors.count);
  Scope scope;
  if (!input_spec_scope(&scope, arena, problem, spec, err)) return NULL;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    arrays[i].dtype = problem->tensors.items[i].dtype;
    if (!tensor_layout(&arrays[i].layout, &problem->tensors.items[i], &scope, err)) return NULL;
  }
  return arrays;
}

void simulate_elements(Array **out, Finding *finding, Arena *arena, const DeviceTensors *tensors,
                       const RunRequest *request, const Selection *selection, uint64_t budget) {
  SCOPED Arena scratch = {0};
  size_t count = tensors->problem->tensors.count;
  SampledElements elements = {0};
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < selection->elements[i].count; j++)
      PUSH(&scratch, elements,
           (SampledElement){i, .index = layout_offset(&tensors->tensors[i].layout,
                                                      selection->elements[i].items[j])});
  SimResult result;
  tensors->device->sim->compute_elements(&result, elements, tensors->device, request, budget);
  *finding = result.finding;
  Array *arrays = *out = NEW(arena, Array, count);
  const SampledElement *element = elements.items;
  for (size_t i = 0; i < count; i++) {
    size_t size = dtype_info(tensors->tensors[i].dtype)->size;
    char *data = NEW(arena, char, selection->elements[i].count *size);
    arrays[i] = selection_layout(selection, i, &tensors->tensors[i]);
    arrays[i].data = data;
    for (size_t j = 0; j < selection->elements[i].count; j++, element++) {
      if (!element->known) *out = NULL;
      memcpy(data + j * size, &element->bits, size);
    }
  }
}

static bool is_clean(const ReferenceRun *run, const Finding *finding, Error *err) {
  if (finding->verdict != VERDICT_OK)
    problem_file_blame(err, &run->oracle->reference, finding, run->where);
  return finding->verdict == VERDICT_OK;
}

// The kernel file with `float` defined as `double` after its last #include, over float64 tensors in
// place of the float32 ones.
static void build_wide(WideReference *wide, const ProblemFile *reference) {
  Arena *arena = &wide->arena;
  Problem *view = arena_copy(arena, reference->problem, sizeof *view);
  view->tensors.items =
      arena_copy(arena, view->tensors.items, view->tensors.count * sizeof(Tensor));
  for (Tensor *tensor = view->tensors.items; tensor < view->tensors.items + view->tensors.count;
       tensor++)
    if (tensor->dtype == DTYPE_FLOAT32) tensor->dtype = DTYPE_FLOAT64;
  const char *text = reference->source.text, *body = text;
  for (const char *include; (include = strstr(body, "#include"));) body = strchrnul(include, '\n');
  wide->file = *reference;
  wide->file.view = view;
  wide->file.source.text =
      text_format(arena, "%.*s\n#define float double\n#define fmaf fma\n%s\n#undef float\n",
                  (int)(body - text), text, body);
  wide->built = problem_file_build(&wide->file, arena, wide->tools, &(Error){0});
}

// Scratch buffers and dynamic shared memory were sized for floats, and doubles would overrun them.
static bool plan_wide(RunRequest *out, ReferenceRun *run, Error *err) {
  WideReference *wide = run->oracle->wide;
  pthread_mutex_lock(&wide->lock);
  if (!wide->tried) build_wide(wide, &run->oracle->reference);
  wide->tried = true;
  pthread_mutex_unlock(&wide->lock);
  DeviceTensors *tensors = &run->tensors;
  if (!wide->built) return FAIL(err, ERROR_INPUT, "%s does not compile in float64", run->what);
  if (!device_tensors_set(tensors, &run->request->spec, err) ||
      !device_tensors_widen(tensors, err) ||
      !program_prepare(out, &run->scratch, &wide->file.program, &tensors->scope, tensors->bindings,
                       err))
    return false;
  bool fits = out->binding_count == tensors->problem->tensors.count;
  for (const Step *step = out->steps; step < out->steps + out->step_count; step++)
    fits &= step->kind != STEP_LAUNCH || !step->launch.shared_bytes;
  return fits || FAIL(err, ERROR_INPUT, "%s sizes memory of its own for floats", run->what);
}

static bool plan_kernels(RunRequest *out, ReferenceRun *run, Error *err) {
  Finding finding = {0};
  *out = (RunRequest){.poison = PROBLEM_POISON,
                      .seconds_limit = run->oracle->device->gpu
                                           ? SECONDS_FOR_PROBLEM
                                           : run->oracle->limits->deadline - clock_now()};
  if (run->request->mode == REFERENCE_WIDE) return plan_wide(out, run, err);
  return device_tensors_request(out, &finding, &run->scratch, &run->tensors,
                                &run->oracle->reference.program, &run->request->spec, err) &&
         is_clean(run, &finding, err);
}

// Keeps what the selected tensors that are updated in place held before the run.
static bool take_originals(ReferenceOutput *out, const DeviceTensors *tensors, Error *err) {
  for (size_t i = 0; i < out->problem->tensors.count; i++)
    if (tensors->bindings[i].access == ACCESS_INOUT &&
        selection_includes(&out->selection, out->problem, i) &&
        !selection_read(&out->tensors[i].before, out->arena, &out->selection, tensors, i,
                        tensors->originals[i], err))
      return false;
  return true;
}

static bool take_arrays(ReferenceRun *run, const Array *arrays, Error *err) {
  for (size_t i = 0; i < run->out->problem->tensors.count; i++)
    run->out->tensors[i].want = arrays[i];
  return take_originals(run->out, &run->tensors, err);
}

static bool take_outputs(ReferenceRun *run, Error *err) {
  ReferenceOutput *out = run->out;
  if (!resident_keep(out, &run->tensors, err)) return false;
  if (out->resident) return true;
  const Array *arrays = reference_read_got(out->arena, &out->selection, &run->tensors, err);
  return arrays && take_arrays(run, arrays, err);
}

static bool run_on_gpu(ReferenceRun *run, Error *err) {
  const Oracle *oracle = run->oracle;
  if (oracle->reference.script)
    return device_tensors_set(&run->tensors, &run->request->spec, err) &&
           problem_file_run(NULL, &run->scratch, &oracle->reference, &run->tensors.scope,
                            run->tensors.bindings, err) &&
           take_outputs(run, err);
  RunRequest request;
  Finding finding = {0};
  return plan_kernels(&request, run, err) &&
         oracle->device->ops->run(&finding, oracle->device, &request, err) &&
         is_clean(run, &finding, err) && take_outputs(run, err);
}

static bool run_elements(ReferenceRun *run, const RunRequest *request, Error *err) {
  Array *arrays;
  Finding finding;
  simulate_elements(&arrays, &finding, run->out->arena, &run->tensors, request,
                    &run->out->selection, run->request->budget);
  if (!is_clean(run, &finding, err)) return false;
  return arrays ? take_arrays(run, arrays, err)
                : FAIL_OUT_OF_TIME(err, run->oracle->limits, run->what);
}

// The reference is checked for races and uninitialised data on small shapes and unnudged inputs.
static bool run_kernels(ReferenceRun *run, Error *err) {
  const Oracle *oracle = run->oracle;
  const ReferenceRequest *asked = run->request;
  RunRequest request;
  SimResult result;
  if (!plan_kernels(&request, run, err)) return false;
  if (asked->selection.kind == SELECT_ELEMENTS) return run_elements(run, &request, err);
  if (asked->budget && shape_bytes(oracle->problem, &asked->spec.workload.shape) <= SMALL_BYTES)
    oracle->device->sim->check(&result, oracle->device, &request,
                               (CheckedRun){.budget = asked->budget});
  else if (!simulate_in_full(&result, &run->scratch, oracle->device, request,
                             (FullRun){.untimed = !asked->timed, .budget = asked->budget},
                             oracle->limits, run->what, err))
    return false;
  if (result.cut_short) return FAIL_OUT_OF_TIME(err, oracle->limits, run->what);
  run->out->cost = MAX(result.counters.warp_instructions, 1);
  run->out->time_us = result.time_us;
  return is_clean(run, &result.finding, err) && take_outputs(run, err);
}

// Chosen elements need all of the inputs, and Python hands back only those of the outputs.
static const Selection *selection_for(const ReferenceRun *run, size_t tensor) {
  static const Selection all = {.kind = SELECT_ALL};
  const Selection *selection = &run->request->selection;
  bool is_input = run->oracle->problem->tensors.items[tensor].access != ACCESS_OUTPUT;
  return selection->kind == SELECT_ELEMENTS && is_input ? &all : selection;
}

static bool share_inputs(SharedTensors *out, ReferenceRun *run, const DeviceTensors *inputs,
                         const Scope *scope, Error *err) {
  const Oracle *oracle = run->oracle;
  size_t count = oracle->problem->tensors.count;
  Array *arrays = NEW(&run->scratch, Array, count);
  double bytes = 0;
  for (size_t i = 0; i < count; i++) {
    arrays[i] = selection_layout(selection_for(run, i), i, &inputs->tensors[i]);
    bytes += 2.0 * (double)array_bytes(&arrays[i]).size; // shared, and on the device or the host
  }
  if (bytes > oracle->limits->memory_bytes)
    return FAIL_OUT_OF_MEMORY(err, oracle->limits, run->what, bytes);
  if (!shared_tensors_open(out, &run->scratch, oracle->reference.script, scope, arrays, SIZE_MAX,
                           err))
    return false;
  for (size_t i = 0; i < count; i++) {
    char *data = (char *)arrays[i].data;
    if (inputs->bindings[i].access != ACCESS_OUTPUT) {
      if (!selection_read_into(data, selection_for(run, i), inputs, i, inputs->originals[i], err))
        return false;
    } else if (run->request->hints && run->request->hints[i].data) {
      memcpy(data, run->request->hints[i].data, array_bytes(&arrays[i]).size);
    } else if (!arrays[i].layout.dense) {
      memset(data, PROBLEM_POISON, array_bytes(&arrays[i]).size);
    }
  }
  return true;
}

// Returns the function of eval/python/judge/ that serves the selection.
static const char *ask_for(cJSON *json, const Selection *selection, size_t tensors) {
  switch (selection->kind) {
  case SELECT_ALL: break;
  case SELECT_SLAB:
    cJSON_AddNumberToObject(json, "tensor", (double)selection->result);
    return "slabs.slab";
  case SELECT_ELEMENTS: {
    cJSON *lists = cJSON_AddArrayToObject(json, "elements");
    for (size_t i = 0; i < tensors; i++) {
      cJSON *list = cJSON_CreateArray();
      cJSON_AddItemToArray(lists, list);
      for (size_t j = 0; j < selection->elements[i].count; j++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)selection->elements[i].items[j]));
    }
    return "slabs.elements";
  }
  }
  return "roles.answer";
}

static Array copy_result(const ReferenceRun *run, const Array *shared, size_t tensor) {
  const Selection *selection = &run->request->selection;
  Array result = selection_layout(selection, tensor, &run->out->layouts[tensor]);
  size_t size = dtype_info(result.dtype)->size;
  char *data = NEW(run->out->arena, char, array_bytes(&result).size);
  result.data = data;
  if (selection_for(run, tensor) == selection)
    memcpy(data, shared->data, array_bytes(&result).size);
  else
    for (uint64_t i = 0; i < result.layout.count; i++)
      memcpy(data + i * size,
             shared->data +
                 layout_offset(&shared->layout, selection->elements[tensor].items[i]) * size,
             size);
  return result;
}

static bool run_script(ReferenceRun *run, Error *err) {
  const ReferenceRequest *asked = run->request;
  const ProblemFile *file = &run->oracle->reference;
  ReferenceOutput *out = run->out;
  const DeviceTensors *inputs = asked->inputs ? asked->inputs : &run->tensors;
  if (!asked->inputs && !device_tensors_set(&run->tensors, &asked->spec, err)) return false;
  Scope whole = scope_copy(&run->scratch, &inputs->scope),
        scope = scope_copy(&run->scratch, &whole);
  EACH (axis, asked->selection.axes)
    scope_set(&run->scratch, &scope, axis->name, value_integer(axis->value));
  SharedTensors shared;
  if (!share_inputs(&shared, run, inputs, &scope, err) || !take_originals(out, inputs, err))
    return false;
  device_tensors_clear(&run->tensors); // PyTorch may need the room
  static const char *const modes[] = {"plain", "wide", "hinted", "hintable"};
  cJSON_AddStringToObject(shared.request, "mode", modes[asked->mode]);
  const char *function = ask_for(shared.request, &asked->selection, out->problem->tensors.count);
  if (!script_call(file, &shared, function, &whole, err)) return false;
  out->cost = (uint64_t)script_cost(file, shared.tensors, &scope);
  for (size_t i = 0; i < out->problem->tensors.count; i++)
    if (selection_includes(&asked->selection, out->problem, i))
      out->tensors[i].want = copy_result(run, &shared.tensors[i], i);
  return true;
}

static ReferenceRun begin_run(ReferenceOutput *out, const Oracle *oracle,
                              const ReferenceRequest *request) {
  ReferenceRun run = {.oracle = oracle, request, out, oracle_tensors(oracle)};
  run.where = input_spec_describe(&run.scratch, oracle->problem, &request->spec);
  run.what =
      text_format(&run.scratch, "%s at %s", oracle->reference.source.name,
                  shape_format(&run.scratch, oracle->problem, &request->spec.workload.shape));
  return run;
}

static bool end_run(ReferenceRun *run, bool ok) {
  arena_free(&run->scratch);
  device_tensors_clear(&run->tensors);
  return ok;
}

bool oracle_run(ReferenceOutput *out, Arena *arena, const Oracle *oracle,
                const ReferenceRequest *request, Error *err) {
  const Problem *problem = oracle->problem;
  *out = (ReferenceOutput){arena,
                           problem,
                           request->spec,
                           request->selection,
                           oracle_layouts(arena, oracle, &request->spec, err),
                           .tensors = NEW(arena, Expected, problem->tensors.count)};
  if (!out->layouts) return false;
  ReferenceRun run = begin_run(out, oracle, request);
  bool shares = oracle->reference.script && (oracle->device->sim || request->mode);
  if (!end_run(&run, shares                ? run_script(&run, err)
                     : oracle->device->gpu ? run_on_gpu(&run, err)
                                           : run_kernels(&run, err)))
    return false;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    Expected *expected = &out->tensors[i];
    if (!selection_includes(&out->selection, problem, i)) continue;
    if (!out->resident) {
      expected->magnitudes = NEW(arena, Magnitudes, 1);
      expected_count_magnitudes(expected->magnitudes, expected);
    }
    expected->tolerance = out->spec.workload.settings.tolerances[i];
    expected->scale = tolerance_scale(expected->magnitudes);
  }
  return true;
}

static bool estimate_script(uint64_t *out, ReferenceRun *run, Error *err) {
  const InputSpec *spec = &run->request->spec;
  Scope scope;
  const Array *layouts = oracle_layouts(&run->scratch, run->oracle, spec, err);
  if (!layouts || !input_spec_scope(&scope, &run->scratch, run->oracle->problem, spec, err))
    return false;
  *out = (uint64_t)fmin(script_cost(&run->oracle->reference, layouts, &scope), 0x1p62);
  return true;
}

// Blocks that wait for others that were not sampled seem to hang, so a timeout proves nothing.
static bool estimate_kernels(uint64_t *out, ReferenceRun *run, Error *err) {
  Device *device = run->oracle->device;
  RunRequest request;
  SimResult result;
  if (!plan_kernels(&request, run, err)) return false;
  device->sim->estimate(&result, &run->scratch, device, &request,
                        (SampledRun){run->request->spec.seed, COST_EFFORT, COST_BUDGET});
  bool unknown = result.cut_short || result.finding.verdict == VERDICT_TIMEOUT;
  *out = unknown ? COST_UNKNOWN : MAX(result.counters.warp_instructions, 1);
  return unknown || is_clean(run, &result.finding, err);
}

bool oracle_estimate_cost(uint64_t *out, const Oracle *oracle, const InputSpec *spec, Error *err) {
  ReferenceRequest request = {.spec = *spec};
  ReferenceRun run = begin_run(NULL, oracle, &request);
  return end_run(&run, oracle->reference.script ? estimate_script(out, &run, err)
                                                : estimate_kernels(out, &run, err));
}
