// One warp's time through the code, as ptxas would schedule it: within a basic block, each
// instruction starts once its operands are ready.
#include "eval/device/sim/model/latency.h"

#include <math.h>

enum { SHARED_LATENCY = 26, L1_LATENCY = 34, BARRIER_LATENCY = 24, BRANCH_LATENCY = 8 };

// How many shared loads ptxas keeps in flight; more would cost registers.
enum { SHARED_WINDOW_LOADS = 16, MOST_PREDICATED = 12 };

static const double pipe_latencies[PIPE_COUNT] = {
    [PIPE_FP32] = 4,     [PIPE_INTEGER] = 4, [PIPE_FP64] = 12,     [PIPE_SPECIAL] = 18,
    [PIPE_SHUFFLE] = 26, [PIPE_TENSOR] = 30, [PIPE_WARPGROUP] = 30};

typedef struct {
  double time;
  uint32_t op; // the one that it waits for
} Ready;

typedef struct {
  const LaunchUsage *usage;
  const Design *design;
  double far_latency;
  Ready *values;
  double start, issued; // of the stretch; and when it would end if nothing stalled
  Ready last;           // the instruction that starts latest
  double stored[SPACE_GENERIC + 1];
  double shared_loads[SHARED_WINDOW_LOADS];
  size_t shared_load_count;
  Ready copy; // the latest asynchronous one
} Schedule;

static double memory_latency(const Schedule *s, const Op *op, const OpUse *use) {
  if (op->hidden && op->space != SPACE_SHARED && op->space != SPACE_GLOBAL) return 0;
  if (!use->sectors) return SHARED_LATENCY + use->shared_clocks / use->runs;
  // A request waits for its slowest sector.
  double far = fmin(use->far_sectors / use->runs, 1), l2 = fmin(use->l2_sectors / use->runs, 1);
  return L1_LATENCY + use->l1_clocks / use->runs + l2 * (s->design->l2_latency - L1_LATENCY) +
         far * (s->far_latency - s->design->l2_latency);
}

static double latency_of(const Schedule *s, const Op *op, const OpUse *use) {
  if (op_reads_memory(op)) return memory_latency(s, op, use);
  return pipe_latencies[op->cost.pipe] + fmax(op->cost.slots - 1, 0) * 4;
}

// What ran before a loop holds up only its first round.
static Ready operands_ready(const Schedule *s, const Op *op, uint32_t index) {
  Ready ready = {s->start, index};
  for (uint32_t i = 0; i < op->ins.count; i++) {
    Ready value = s->values[op->ins.items[i]];
    double share = fmin(s->usage->ops[value.op].runs / s->usage->ops[index].runs, 1);
    value.time = s->start + (value.time - s->start) * share;
    if (value.time > ready.time) ready = value;
  }
  return ready;
}

// With n groups allowed to stay pending, each has n rounds of the loop to arrive in.
static Ready copies_ready(const Schedule *s, const Op *op, uint32_t index) {
  if (!op->code || !s->copy.time) return (Ready){fmax(s->copy.time, s->start), index};
  return (Ready){s->start + fmax(s->copy.time - s->start, 0) / (op->code + 1) / 2, index};
}

static void schedule_op(Schedule *s, uint32_t index) {
  const Op *op = &s->usage->code->ops.items[index];
  const OpUse *use = &s->usage->ops[index];
  Ready begin = op->kind == OP_WAIT ? copies_ready(s, op, index) : operands_ready(s, op, index);
  if (op_reads_memory(op) && !op->read_only) begin.time = fmax(begin.time, s->stored[op->space]);
  double latency = latency_of(s, op, use);
  if (op->kind == OP_LOAD && op->space == SPACE_SHARED && !op->follows) {
    double *slot = &s->shared_loads[s->shared_load_count++ % SHARED_WINDOW_LOADS];
    begin.time = fmax(begin.time, *slot);
    *slot = begin.time + latency;
  }
  if (op->kind == OP_STORE) s->stored[op->space] = fmax(s->stored[op->space], begin.time);
  Ready done = {begin.time + latency, latency > begin.time - s->start ? index : begin.op};
  if (op->kind == OP_COPY) s->copy = done;
  for (uint32_t i = 0; i < op->outs.count; i++) s->values[op->outs.items[i]] = done;
  if (begin.time > s->last.time && (op->cost.slots || op->kind != OP_LANES)) s->last = begin;
  s->issued += op->follows ? 0 : op->cost.slots;
}

// ptxas turns a branch over a few instructions into predicates, and schedules across it.
static bool is_predicated(const Ops *ops, uint32_t index) {
  const Op *branch = &ops->items[index];
  uint32_t skipped = 0;
  if (branch->kind != OP_BRANCH || branch->target <= index) return false;
  for (const Op *op = branch + 1; op < ops->items + branch->target; op++) {
    skipped += op->instructions;
    if (skipped > MOST_PREDICATED || op->kind == OP_EXIT ||
        (op->kind == OP_BRANCH && ops->items + op->target <= op))
      return false;
  }
  return true;
}

static double closing_latency(const Schedule *s, const Op *op) {
  if (op->kind == OP_FENCE) return op->block_scope ? SHARED_LATENCY : s->design->dram_latency;
  if (op->kind == OP_BARRIER) return BARRIER_LATENCY + s->usage->warps;
  return op->kind == OP_BRANCH && op->instructions && op->cost.slots ? BRANCH_LATENCY : 0;
}

void model_latency(double *clocks, const LaunchUsage *usage, const Design *design,
                   double far_latency) {
  Arena arena = {0};
  const Ops *ops = &usage->code->ops;
  Schedule s = {usage, design, far_latency,
                .values = NEW(&arena, Ready, usage->code->values.count)};
  for (uint32_t i = 0, joined = 0; i < ops->count; i++) {
    const Op *op = &ops->items[i];
    if (usage->ops[i].runs <= 0) continue;
    schedule_op(&s, i);
    clocks[i] += usage->ops[i].runs * (op->follows ? 0 : op->cost.slots);
    bool fences = op->kind == OP_BARRIER || op->kind == OP_FENCE || op->kind == OP_WAIT;
    if (is_predicated(ops, i)) joined = MAX(joined, op->target);
    if (!fences && i + 1 < ops->count && (!op[1].starts_block || i < joined)) continue;
    // Some of the other instructions fill the stalls.
    double stall = fmax(s.last.time - s.start - (s.issued - s.start) / 2, 0);
    clocks[stall > 0 ? s.last.op : i] += usage->ops[i].runs * stall;
    clocks[i] += usage->ops[i].runs * closing_latency(&s, op);
    s.start = s.issued += stall + closing_latency(&s, op);
  }
  arena_free(&arena);
}
