#include "eval/judge/verify.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "eval/judge/compare/explain.h"
#include "eval/judge/oracle/checker.h"
#include "eval/judge/oracle/widen.h"

enum { MOST_OUTLIERS = 32, DISPUTED_PARTS = 16, SAMPLED_SLABS = 256 };

#define DUMPED_BYTES 256e6
// Of a slab that is one of a sample: enough for thousands of elements.
#define SAMPLED_SLAB_BYTES 256e3

static void dump_array(Verification *v, const char *name, const char *suffix, const Array *array) {
  if (array->data)
    PUSH(v->arena, *v->dump,
         (Attachment){text_format(v->arena, "%s%s.npy", name, suffix),
                      array_to_npy(v->arena, array)});
}

static bool dump_tensors(Verification *v, Arena *arena, const ReferenceOutput *output,
                         const Array *got, Error *err) {
  if (!v->reason || !v->dump || output->selection.kind != SELECT_ALL ||
      test_case_bytes(v->suite, v->test_case) > DUMPED_BYTES)
    return true;
  if (!device_tensors_set(v->tensors, &output->spec, err)) return false;
  for (size_t i = 0; i < output->problem->tensors.count; i++) {
    const Tensor *tensor = &output->problem->tensors.items[i];
    Array input = {0};
    if (tensor->access != ACCESS_OUTPUT &&
        !device_tensors_read_input(&input, arena, v->tensors, i, EVERY_ELEMENT, err))
      return false;
    dump_array(v, tensor->name, "", &input);
    dump_array(v, tensor->name, ".got", &got[i]);
    dump_array(v, tensor->name, ".want", &output->tensors[i].want);
  }
  return true;
}

// Whether what lies between a strided tensor's elements is as it was before the run.
static bool keeps_gaps(bool *out, Verification *v, Arena *arena, size_t tensor, Error *err) {
  Array got, before = {0};
  if (!device_tensors_read(&got, arena, v->tensors, tensor, err) ||
      (v->tensors->originals[tensor] &&
       !device_tensors_read_input(&before, arena, v->tensors, tensor, EVERY_ELEMENT, err)))
    return false;
  Str bytes = array_bytes(&got);
  size_t size = dtype_info(got.dtype)->size;
  char *allowed = before.data ? (char *)before.data
                              : memset(NEW(arena, char, bytes.size), v->poison, bytes.size);
  for (uint64_t i = 0, run; i < got.layout.count; i += run) {
    run = layout_run(&got.layout, i);
    size_t offset = layout_offset(&got.layout, i) * size;
    memcpy(allowed + offset, got.data + offset, run * size);
  }
  *out = memcmp(allowed, bytes.data, bytes.size) == 0;
  return true;
}

static bool check_gaps(Verification *v, Error *err) {
  for (size_t i = 0; !v->reason && i < v->suite->problem->tensors.count; i++) {
    const Tensor *tensor = &v->suite->problem->tensors.items[i];
    if (!tensor_is_judged(tensor) || v->tensors->tensors[i].layout.dense) continue;
    Arena arena = {0};
    bool kept, ok = keeps_gaps(&kept, v, &arena, i, err);
    arena_free(&arena);
    if (!ok) return false;
    if (!kept)
      v->reason = text_format(v->arena, "it writes between the elements of `%s`, which has strides",
                              tensor->name);
  }
  return true;
}

static void count_nothing(void *context UNUSED, const Miss *miss UNUSED) {}

const char *verify_explain(Arena *arena, const ReferenceOutput *output, const Array *got,
                           uint8_t poison) {
  size_t tensor = (size_t)reference_first_wrong(output, got);
  const char *name = output->problem->tensors.items[tensor].name;
  const Expected *expected = &output->tensors[tensor];
  if (output->selection.kind == SELECT_ALL)
    return explain_tensor(arena, name, &got[tensor], expected, poison);
  const Layout *whole = &output->layouts[tensor].layout;
  Miss miss = {0};
  next_miss(&miss, &got[tensor], expected);
  return text_format(
      arena, "%s. Of %" PRIu64 " elements that were compared, %" PRIu64 " differ",
      explain_miss(arena, name, whole,
                   selection_index(&output->selection, tensor, whole, miss.index), &miss),
      got[tensor].layout.count, each_miss(&got[tensor], expected, count_nothing, NULL));
}

static bool compare_by_rule(Verification *v, ReferenceOutput *output, const Array *got,
                            Error *err) {
  bool right;
  SCOPED Arena arena = {0};
  output = widen_follow_ties(&arena, v->suite->oracle, output, got, err);
  bool ok = output && widen_until_right(&right, v->suite->oracle, output, got, err);
  if (ok && !right) v->reason = verify_explain(v->arena, output, got, v->poison);
  return ok;
}

static bool compare_whole(Verification *v, Arena *arena, Error *err) {
  const Oracle *oracle = v->suite->oracle;
  bool right;
  if (!widen_on_gpu(&right, oracle, v->test_case->output, v->tensors, err)) return false;
  if (right) return true;
  ReferenceOutput *output = resident_fetch(arena, v->test_case->output, EVERY_ELEMENT, err);
  const Array *got = output ? reference_read_got(arena, &output->selection, v->tensors, err) : NULL;
  if (!got) return false;
  test_case_make_room(v->suite, v->test_case, v->tensors);
  return (oracle->checker.source.text ? checker_run(&v->reason, v->arena, oracle, output, got, err)
                                      : compare_by_rule(v, output, got, err)) &&
         dump_tensors(v, arena, output, got, err);
}

// What the reference's sampled elements lead one to expect of all the others.
typedef struct {
  double low, high;
  bool has_zero;
} ValueRange;

static ValueRange usual_range(Arena *arena, const Array *sample) {
  double *values = NEW(arena, double, sample->layout.count);
  array_decode(values, sample, 0, sample->layout.count);
  ValueRange range = {INFINITY, -INFINITY, false};
  for (uint64_t i = 0; i < sample->layout.count; i++)
    range = (ValueRange){fmin(range.low, values[i]), fmax(range.high, values[i]),
                         range.has_zero || values[i] == 0};
  double margin = 100 * (range.high - range.low);
  return (ValueRange){range.low - margin, range.high + margin, range.has_zero};
}

// Elements that were never written, or only cleared, stand out from the sample. A zero by itself
// may be chance, so those take at most half of the places.
static bool find_outliers(ElementIndices *out, Arena *arena, const DeviceTensors *tensors,
                          size_t tensor, ValueRange range, Error *err) {
  enum { PIECE = 2048 };
  const Array *array = &tensors->tensors[tensor];
  size_t size = dtype_info(array->dtype)->size;
  for (uint64_t first = 0;
       array->layout.dense && first < array->layout.count && out->count < MOST_OUTLIERS;
       first += PIECE) {
    double bytes[PIECE], values[PIECE];
    size_t count = MIN(array->layout.count - first, PIECE);
    if (!tensors->device->ops->read(bytes, tensors->device, tensors->bindings[tensor].memory,
                                    first * size, count * size, err))
      return false;
    dtype_decode(values, array->dtype, bytes, count);
    for (size_t i = 0; i < count; i++) {
      bool is_cleared = values[i] == 0 && !range.has_zero &&
                        (out->count < MOST_OUTLIERS / 2 || (i && values[i - 1] == 0));
      if (values[i] >= range.low && values[i] <= range.high && !is_cleared) continue;
      PUSH(arena, *out, first + i);
      break;
    }
  }
  return true;
}

// In each of a few equal parts of a tensor, the element that is farthest from the baseline's.
typedef struct {
  uint64_t count;
  Miss worst[DISPUTED_PARTS];
  bool found[DISPUTED_PARTS];
} Disputes;

static void keep_worst(void *context, const Miss *miss) {
  Disputes *disputes = context;
  size_t part = miss->index * DISPUTED_PARTS / disputes->count;
  Miss *worst = &disputes->worst[part];
  if (!disputes->found[part] || fabs(miss->got - miss->want) > fabs(worst->got - worst->want))
    *worst = *miss;
  disputes->found[part] = true;
}

static bool keep_baseline_output(Verification *v, size_t tensor, Error *err) {
  Array **kept = &v->test_case->baseline_outputs;
  if (!*kept) *kept = NEW(&v->suite->arena, Array, v->suite->problem->tensors.count);
  return !v->tensors->tensors[tensor].layout.dense ||
         device_tensors_read(&(*kept)[tensor], &v->suite->arena, v->tensors, tensor, err);
}

// The baseline gives every element, but it is not exact. So it only picks elements for the
// reference.
static bool find_disputes(ElementIndices *out, Arena *arena, const Verification *v, size_t tensor,
                          Error *err) {
  const Expected *sample = &v->test_case->output->tensors[tensor];
  const Array *kept = v->test_case->baseline_outputs;
  if (!kept || !kept[tensor].data) return true;
  Array got;
  if (!device_tensors_read(&got, arena, v->tensors, tensor, err)) return false;
  Disputes disputes = {.count = got.layout.count};
  each_miss(&got, &(Expected){kept[tensor], .tolerance = sample->tolerance, sample->scale},
            keep_worst, &disputes);
  for (size_t part = 0; part < DISPUTED_PARTS; part++)
    if (disputes.found[part]) PUSH(arena, *out, disputes.worst[part].index);
  return true;
}

// The sample was drawn by the secret seed. The kernel's outliers and its disputes with the baseline
// are compared as well, which can only count against it.
static bool compare_sample(Verification *v, Arena *arena, Error *err) {
  ReferenceOutput *output = v->test_case->output;
  const Problem *problem = output->problem;
  ReferenceRequest request = {output->spec, .selection = selection_of_elements(arena, problem)};
  size_t outliers = 0;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    const Array *sample = &output->tensors[i].want;
    if (!tensor_is_judged(&problem->tensors.items[i]) ||
        sample->layout.count == output->layouts[i].layout.count)
      continue;
    v->sampled = true;
    ElementIndices *elements = &request.selection.elements[i];
    if (!find_outliers(elements, arena, v->tensors, i, usual_range(arena, sample), err) ||
        !(v->is_baseline ? keep_baseline_output(v, i, err)
                         : find_disputes(elements, arena, v, i, err)))
      return false;
    outliers += elements->count;
  }
  const Array *got = reference_read_got(arena, &output->selection, v->tensors, err);
  const Array *odd = got ? reference_read_got(arena, &request.selection, v->tensors, err) : NULL;
  test_case_make_room(v->suite, v->test_case, v->tensors);
  if (!odd || !compare_by_rule(v, output, got, err)) return false;
  if (v->reason || !outliers) return true;
  ReferenceOutput second;
  if (!oracle_run(&second, arena, v->suite->oracle, &request, err)) return false;
  second.cost = output->cost;
  for (size_t i = 0; i < problem->tensors.count; i++)
    second.tensors[i].scale = output->tensors[i].scale;
  return compare_by_rule(v, &second, odd, err);
}

// A cut was only tried at small shapes. So where memory allows, the reference runs whole for the
// element that a slab finds wrong, and must give what the slab gave.
static bool confirm_cuts(bool *hold, Verification *v, Arena *arena, const ReferenceOutput *slab,
                         const Array *got, Error *err) {
  const Oracle *oracle = v->suite->oracle;
  size_t tensor = slab->selection.result, size = dtype_info(got[tensor].dtype)->size;
  *hold = true;
  if (4 * test_case_bytes(v->suite, v->test_case) > oracle->limits->memory_bytes) return true;
  Miss miss = {0};
  next_miss(&miss, &got[tensor], &slab->tensors[tensor]);
  ReferenceRequest request = {slab->spec, selection_of_elements(arena, oracle->problem),
                              .inputs = v->tensors};
  PUSH(arena, request.selection.elements[tensor],
       selection_index(&slab->selection, tensor, &slab->layouts[tensor].layout, miss.index));
  ReferenceOutput whole;
  if (!oracle_run(&whole, arena, oracle, &request, err)) return err->past_limit;
  Array from_slab = whole.tensors[tensor].want;
  from_slab.data = slab->tensors[tensor].want.data + miss.index * size;
  whole.tensors[tensor].scale = slab->tensors[tensor].scale;
  *hold = !next_miss(&(Miss){0}, &from_slab, &whole.tensors[tensor]);
  return true;
}

static bool compare_slab(bool *cuts_hold, Verification *v, const SlabPlan *plan, uint64_t nth,
                         Error *err) {
  SCOPED Arena arena = {0};
  ReferenceOutput slab;
  ReferenceRequest request = {v->test_case->spec, slabs_select(&arena, plan, nth),
                              .inputs = v->tensors};
  const Array *got = reference_read_got(&arena, &request.selection, v->tensors, err);
  return got && oracle_run(&slab, &arena, v->suite->oracle, &request, err) &&
         compare_by_rule(v, &slab, got, err) &&
         (!v->reason || confirm_cuts(cuts_hold, v, &arena, &slab, got, err));
}

// Compares a slab drawn from each of 256 parts of the plan.
static bool compare_some_slabs(bool *cuts_hold, Verification *v, const SlabPlan *plan, Error *err) {
  const JobLimits *limits = v->suite->oracle->limits;
  Rng rng = {~v->test_case->spec.seed};
  v->sampled = true;
  for (uint64_t i = 0; i < SAMPLED_SLABS && !v->reason; i++) {
    uint64_t first = plan->count * i / SAMPLED_SLABS, end = plan->count * (i + 1) / SAMPLED_SLABS;
    if (clock_now() > limits->deadline)
      return FAIL_OUT_OF_TIME(err, limits, v->suite->problem->reference.name);
    if (!compare_slab(cuts_hold, v, plan, first + rng_below(&rng, end - first), err)) return false;
  }
  return true;
}

// Compares every slab, or a sample of small ones if the first few show that time would run out.
static bool compare_slabs(bool *cuts_hold, Verification *v, Arena *arena, Error *err) {
  enum { FIRST_FEW = 3 };
  const JobLimits *limits = v->suite->oracle->limits;
  const char *name = v->suite->problem->reference.name;
  SlabPlan all = test_case_slabs(arena, v->suite, v->test_case, SLAB_BYTES),
           small = test_case_slabs(arena, v->suite, v->test_case, SAMPLED_SLAB_BYTES);
  double start = clock_now();
  for (uint64_t i = 0; i < all.count && !v->reason; i++) {
    double done = (double)i / (double)all.count;
    if (i >= FIRST_FEW && small.count > SAMPLED_SLABS &&
        start + (clock_now() - start) / done > limits->deadline)
      return compare_some_slabs(cuts_hold, v, &small, err);
    if (clock_now() > limits->deadline) return FAIL_OUT_OF_TIME(err, limits, name);
    limits_report(limits, name, done);
    if (!compare_slab(cuts_hold, v, &all, i, err)) return false;
  }
  return true;
}

// New pages cost more than comparing what is put in them, so malloc is to use the old ones again
// for each slab. Afterwards it gets glibc's largest usual thresholds back.
static void keep_freed_memory(bool keep) {
  mallopt(M_MMAP_MAX, keep ? 0 : 65536);
  mallopt(M_MMAP_THRESHOLD, 32 * MIB);
  mallopt(M_TRIM_THRESHOLD, keep ? GIB : 64 * MIB);
  if (!keep) malloc_trim(0);
}

static bool compare(bool *cuts_hold, Verification *v, Error *err) {
  SCOPED Arena arena = {0};
  bool ok = true;
  switch (v->test_case->output->selection.kind) {
  case SELECT_ALL: ok = compare_whole(v, &arena, err); break;
  case SELECT_ELEMENTS: ok = compare_sample(v, &arena, err); break;
  case SELECT_SLAB:
    keep_freed_memory(true);
    ok = compare_slabs(cuts_hold, v, &arena, err);
    keep_freed_memory(false);
    break;
  }
  return ok;
}

bool verify_outputs(Verification *v, Error *err) {
  bool cuts_hold = true;
  if (!check_gaps(v, err) || (!v->reason && !compare(&cuts_hold, v, err))) return false;
  if (cuts_hold) return true;
  v->reason = NULL;
  v->sampled = false;
  test_suite_drop_cuts(v->suite);
  return test_case_prepare(v->suite, v->test_case, err) && compare(&cuts_hold, v, err);
}
