// A mechanism counts when it does a real share of the work, so that a token use moves nothing.
#include "eval/judge/cell.h"

#include <math.h>

#include "eval/problem/shape.h"

typedef struct {
  double elements;       // of the largest tensor
  double one_pass_bytes; // what reading each input once takes
} TensorVolume;

// A small input, such as a row of weights, is read once for each element that it is applied to.
static void add_volume(TensorVolume *sum, const Problem *problem, const Shape *shape) {
  SCOPED Arena arena = {0};
  Scope scope = shape_scope(&arena, problem, shape);
  double counts[MAX_TENSORS], largest = 0;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    Layout layout;
    Error unused; // the shape is complete
    tensor_layout(&layout, &problem->tensors.items[i], &scope, &unused);
    counts[i] = (double)layout.count;
    largest = fmax(largest, counts[i]);
  }
  for (size_t i = 0; i < problem->tensors.count; i++) {
    const Tensor *tensor = &problem->tensors.items[i];
    double reads = 8 * counts[i] <= largest ? largest : counts[i];
    if (tensor->access != ACCESS_OUTPUT)
      sum->one_pass_bytes += reads * (double)dtype_info(tensor->dtype)->size;
  }
  sum->elements += largest;
}

static bool at_least(uint64_t part, double share, double whole) {
  return part > 0 && (double)part >= share * whole;
}

static int memory_level(const Counters *c, const KernelTraits *traits) {
  double loaded = (double)c->global_load_bytes, words = (double)c->shared_load_bytes / 4;
  if (at_least(c->async_copy_bytes, 0.1, loaded)) return 3;
  // A reduction's partial sums pass through shared memory too, but are few and not loaded values.
  if (at_least(c->shared_store_bytes, traits->stages_in_shared ? 0.1 : 0.6, loaded)) {
    bool reused = at_least(c->shared_load_bytes, 3, (double)c->shared_store_bytes);
    return c->tensor_ops || (reused && at_least(c->multiply_adds, 0.75, words)) ? 3 : 2;
  }
  return at_least(c->vector_bytes, 0.25, loaded + (double)c->global_store_bytes);
}

static int compute_level(const Counters *c, TensorVolume volume) {
  if (c->tensor_ops) return 3;
  if (at_least(c->packed_ops + c->fast_math_ops, 0.25, volume.elements)) return 2;
  return !at_least(c->input_load_bytes, 1.25, volume.one_pass_bytes);
}

static int highest(bool first, bool second, bool third) {
  return third ? 3 : second ? 2 : first;
}

Cell cell_of(const Evaluation *evaluation, const Problem *problem, const KernelTraits *traits,
             size_t launches) {
  Counters sum = {0};
  TensorVolume volume = {0};
  for (size_t i = 0; i < evaluation->workloads.count; i++) {
    if (!evaluation->workloads.items[i].simulated) continue;
    counters_add(&sum, &evaluation->workloads.items[i].counters, 1);
    add_volume(&volume, problem, &problem->workloads.items[i].shape);
  }
  bool cooperate = launches > 1 || traits->clusters;
  if (sum.thread_instructions)
    return (Cell){memory_level(&sum, traits), compute_level(&sum, volume),
                  highest(sum.barriers, sum.warp_exchanges, cooperate || sum.global_atomics)};
  return (Cell){
      highest(traits->vector_access, traits->stages_in_shared, traits->async_copies),
      highest(true, traits->fast_arithmetic, traits->tensor_cores),
      highest(traits->barriers, traits->warp_exchanges, cooperate || traits->global_atomics)};
}
