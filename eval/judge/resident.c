#include "eval/judge/resident.h"

#include "eval/judge/cases/shapes.h"

// Below this the host is as quick.
#define FEWEST_ELEMENTS 32768.0

// The rest is for the tensors, a kernel's scratch, and the runs that widen an allowance.
#define SHARE_OF_MEMORY 0.4

struct Resident {
  Arena arena;
  Comparison *tensors; // one for each of the problem's; those not judged have no `want`
  double bytes;
};

static bool is_worth_keeping(const Oracle *oracle) {
  double elements = 0;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    const Layout *layout = &oracle->stage.tensors[i].layout;
    if (!tensor_is_judged(&oracle->problem->tensors.items[i])) continue;
    if (!layout->dense) return false;
    elements += (double)layout->count;
  }
  return oracle->device->gpu && !oracle->checker.problem && elements >= FEWEST_ELEMENTS;
}

static bool take_memory(Allocation **out, Resident *resident, Oracle *oracle, size_t size,
                        Error *err) {
  *out = allocate_in(&resident->arena, oracle->device, size, err);
  resident->bytes += *out ? (double)size : 0;
  return *out;
}

static bool keep_tensor(ReferenceOutput *answer, Oracle *oracle, size_t index, Error *err) {
  Device *device = oracle->device;
  const Binding *binding = &oracle->stage.bindings[index];
  Comparison *tensor = &answer->resident->tensors[index];
  Expected *expected = &answer->tensors[index];
  size_t size = binding->memory->size;
  tensor->dtype = binding->dtype;
  expected->want = (Array){binding->dtype, oracle->stage.tensors[index].layout, NULL};
  return take_memory(&tensor->want, answer->resident, oracle, size, err) &&
         device->gpu->copy(device, tensor->want, binding->memory, err) &&
         (binding->access != ACCESS_INOUT ||
          (take_memory(&tensor->before, answer->resident, oracle, size, err) &&
           device_tensors_copy_before(tensor->before, &oracle->stage, index, err))) &&
         device->gpu->summarize(&expected->moments, device, tensor, err);
}

static void release(void *resident) {
  arena_free(&((Resident *)resident)->arena);
}

void resident_drop(ReferenceOutput *answer) {
  if (answer->resident) release(answer->resident);
  answer->resident = NULL;
}

bool resident_keep(ReferenceOutput *answer, Oracle *oracle, Error *err) {
  if (!is_worth_keeping(oracle)) return true;
  Resident *resident = answer->resident = NEW(answer->arena, Resident, 1);
  arena_defer(answer->arena, release, resident);
  resident->tensors = NEW(&resident->arena, Comparison, oracle->problem->tensors.count);
  for (size_t i = 0; answer->resident && i < oracle->problem->tensors.count; i++)
    if (tensor_is_judged(&oracle->problem->tensors.items[i]) &&
        !keep_tensor(answer, oracle, i, err))
      resident_drop(answer);
  return !oracle->device->lost;
}

static double bytes_of(const TestCase *test_case) {
  return test_case->answer && test_case->answer->resident ? test_case->answer->resident->bytes : 0;
}

// The sets of inputs that are timed take turns, so they are the last to go.
static bool are_siblings(const Problem *problem, const TestCase *a, const TestCase *b) {
  return a->draw.distribution == b->draw.distribution &&
         shape_equal(problem, &a->draw.workload.shape, &b->draw.workload.shape);
}

void resident_evict(Oracle *oracle, const TestCase *spared) {
  double excess = spared ? -SHARE_OF_MEMORY * oracle->device->info.chip.memory_bytes : 0;
  for (size_t i = 0; i < oracle->test_cases.count; i++)
    excess += bytes_of(oracle->test_cases.items[i]);
  for (size_t i = 0; excess > 0 && i < 2 * oracle->test_cases.count; i++) {
    TestCase *test_case = oracle->test_cases.items[i % oracle->test_cases.count];
    bool waits =
        i < oracle->test_cases.count && spared && are_siblings(oracle->problem, test_case, spared);
    if (test_case == spared || waits || !test_case->answer || !test_case->answer->resident)
      continue;
    excess -= bytes_of(test_case);
    resident_drop(test_case->answer);
    test_case->answer = NULL;
  }
}

bool resident_widen(ReferenceOutput *answer, Oracle *oracle, const ReferenceOutput *nudged,
                    Error *err) {
  Device *device = oracle->device;
  if (!nudged->resident) return FAIL(err, ERROR_ENVIRONMENT, "%s is full", device->info.id);
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    Comparison *tensor = &answer->resident->tensors[i];
    if (!expected_has_spread(&answer->tensors[i])) continue;
    size_t size = answer->tensors[i].want.layout.count * sizeof(double);
    if ((!tensor->spread && !take_memory(&tensor->spread, answer->resident, oracle, size, err)) ||
        !device->gpu->widen(device, tensor, &nudged->resident->tensors[i], err))
      return false;
  }
  return true;
}

// About the first tensor that the GPU does not accept, if there is one.
typedef struct {
  Agreement agreement;
  size_t tensor;
} Doubt;

static bool find_doubt(Doubt *out, Oracle *oracle, const ReferenceOutput *answer,
                       const Binding *got, Error *err) {
  *out = (Doubt){AGREEMENT_SURE, 0};
  for (size_t i = 0; out->agreement == AGREEMENT_SURE && i < oracle->problem->tensors.count; i++) {
    Comparison comparison = answer->resident->tensors[i];
    if (!comparison.want) continue;
    comparison.got = got[i].memory;
    tolerance_terms(&comparison.rtol, &comparison.least, &answer->tensors[i]);
    out->tensor = i;
    if (!oracle->device->gpu->compare(&out->agreement, oracle->device, &comparison, err))
      return false;
  }
  return true;
}

// Of the judged tensors. Those of `to` that have no memory get some, in the arena.
static bool copy_outputs(Binding *to, Arena *arena, Oracle *oracle, const Binding *from,
                         Error *err) {
  Device *device = oracle->device;
  for (size_t i = 0; i < oracle->problem->tensors.count; i++) {
    if (!tensor_is_judged(&oracle->problem->tensors.items[i])) continue;
    if (!to[i].memory) to[i].memory = allocate_in(arena, device, from[i].memory->size, err);
    if (!to[i].memory || !device->gpu->copy(device, to[i].memory, from[i].memory, err))
      return false;
  }
  return true;
}

// The reference's runs overwrite the stage, so the outputs wait elsewhere. Whatever stops this
// short of losing the device, such as a lack of room, leaves the rest to the host.
static bool widen_until_right(Doubt *doubt, Arena *arena, Oracle *oracle, ReferenceOutput *answer,
                              Error *err) {
  Binding *got = NEW(arena, Binding, oracle->problem->tensors.count);
  if (!copy_outputs(got, arena, oracle, oracle->stage.bindings, err)) return !oracle->device->lost;
  bool widened;
  while (doubt->agreement == AGREEMENT_DOUBTFUL &&
         answer_widen(&widened, oracle, answer, doubt->tensor, err) && widened)
    if (!find_doubt(doubt, oracle, answer, got, err)) return false;
  if (oracle->device->lost) return false;
  return doubt->agreement == AGREEMENT_SURE ||
         (device_tensors_set(&oracle->stage, &answer->draw, err) &&
          copy_outputs(oracle->stage.bindings, arena, oracle, got, err));
}

bool resident_agrees(bool *out, Oracle *oracle, const ReferenceOutput *answer, Error *err) {
  Doubt doubt = {AGREEMENT_DOUBTFUL, 0};
  bool ok = !answer->resident || find_doubt(&doubt, oracle, answer, oracle->stage.bindings, err);
  *out = ok && doubt.agreement == AGREEMENT_SURE;
  return ok;
}

bool resident_accepts(bool *out, Oracle *oracle, ReferenceOutput *answer, Error *err) {
  *out = false;
  if (!answer->resident) return true;
  Arena arena = {0};
  Doubt doubt;
  bool ok = find_doubt(&doubt, oracle, answer, oracle->stage.bindings, err) &&
            (doubt.agreement != AGREEMENT_DOUBTFUL ||
             widen_until_right(&doubt, &arena, oracle, answer, err));
  arena_free(&arena);
  *out = doubt.agreement == AGREEMENT_SURE;
  return ok;
}

static bool fetch_tensor(Expected *expected, Arena *arena, Device *device, const Comparison *tensor,
                         uint64_t most, Error *err) {
  Array like = expected->want, spreads = {DTYPE_FLOAT64, like.layout, NULL};
  bool ok = device_read_first(&expected->want, arena, device, tensor->want, like, most, err) &&
            (!tensor->before || device_read_first(&expected->before, arena, device, tensor->before,
                                                  like, most, err)) &&
            (!tensor->spread ||
             device_read_first(&spreads, arena, device, tensor->spread, spreads, most, err));
  expected->spread = (double *)spreads.data;
  return ok;
}

ReferenceOutput *resident_fetch(Arena *arena, Oracle *oracle, ReferenceOutput *answer,
                                uint64_t most, Error *err) {
  if (!answer->resident) return answer;
  size_t count = oracle->problem->tensors.count;
  ReferenceOutput *copy = arena_copy(arena, answer, sizeof *answer);
  copy->arena = arena;
  copy->resident = NULL;
  copy->tensors = arena_copy(arena, answer->tensors, count * sizeof(Expected));
  if (answer->pool) copy->pool = arena_copy(arena, answer->pool, count * sizeof(Moments));
  for (size_t i = 0; i < count; i++) {
    const Comparison *tensor = &answer->resident->tensors[i];
    if (tensor->want && !fetch_tensor(&copy->tensors[i], arena, oracle->device, tensor, most, err))
      return NULL;
  }
  return copy;
}
