#include "eval/device/sim/exec/atomic.h"

#include <string.h>

#include "eval/device/sim/check/race.h"
#include "eval/device/sim/check/report.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/record.h"
#include "eval/device/sim/exec/registers.h"
#include "eval/device/sim/exec/request.h"
#include "eval/device/sim/lanes/scalar.h"

static uint64_t combine_floats(Atomic code, Type type, uint64_t old, uint64_t value) {
  if (type == TYPE_F64 && code == ATOMIC_ADD) return double_bits(as_double(old) + as_double(value));
  double a = number_to_double(old, type), b = number_to_double(value, type);
  return number_from_double(code == ATOMIC_ADD   ? a + b
                            : code == ATOMIC_MIN ? fmin(a, b)
                                                 : fmax(a, b),
                            type);
}

static uint64_t atomic_combine(Atomic code, Type type, uint64_t old, uint64_t value,
                               uint64_t swapped) {
  if (type_is_float(type) && code <= ATOMIC_MAX) return combine_floats(code, type, old, value);
  return combine_integers(code, sign_bit(type), old, value, swapped);
}

static uint32_t flushed(uint32_t bits) {
  return bits & 0x7F800000 ? bits : bits & 0x80000000;
}

// The L2 adds floats without subnormals.
static inline uint32_t add_floats(bool global, uint32_t old, uint32_t value) {
  if (!global) return float_bits(as_float(old) + as_float(value));
  return flushed(float_bits(as_float(flushed(old)) + as_float(flushed(value))));
}

static uint64_t combine_in(bool global, Atomic code, Type type, uint64_t old, uint64_t value,
                           uint64_t swapped) {
  if (type == TYPE_F32 && code == ATOMIC_ADD) return add_floats(global, old, value);
  return atomic_combine(code, type, old, value, swapped);
}

void atomic_reduce(const Request *request, LanePayload *payload, Atomic code, Type type) {
  Request reading = *request;
  LanePayload found;
  uint32_t size = type_bits(type) / 8;
  reading.writes = false;
  found.origin = (UninitOrigin){0};
  request_read(&found, &reading, request->size);
  if (found.origin.name && !payload->origin.name) {
    memset(payload->uninit, 0, sizeof payload->uninit);
    payload->origin = found.origin;
  }
  FOR_LANES (lane, request->mask)
    for (uint32_t at = lane * request->size; at < (lane + 1) * request->size; at += size) {
      uint64_t old = 0, value = 0;
      memcpy(&old, found.bytes + at, size);
      memcpy(&value, payload->bytes + at, size);
      value = combine_in(request->region->space == SPACE_GLOBAL, code, type, old, value, 0);
      memcpy(payload->bytes + at, &value, size);
      for (uint32_t i = at; found.origin.name && i < at + size; i++)
        payload->uninit[i] |= found.uninit[i];
    }
}

static uint64_t lane_of(const Row *rows, uint32_t lane, uint32_t size) {
  if (size == 8) return rows[0].lane[lane] | (uint64_t)rows[1].lane[lane] << 32;
  return size == 4 ? rows->lane[lane] : rows->lane[lane] & 0xFFFF;
}

static void set_lane(Row *rows, uint32_t lane, uint64_t value) {
  rows[0].lane[lane] = (uint32_t)value;
  rows[1].lane[lane] = (uint32_t)(value >> 32);
}

static uint64_t apply(const Op *op, bool global, uint64_t old, uint64_t value, uint64_t swapped) {
  if (op->size * 8 == type_bits(op->type))
    return combine_in(global, op->code, op->type, old, value, swapped);
  return atomic_combine(op->code, op->type, old & 0xFFFF, value & 0xFFFF, 0) |
         atomic_combine(op->code, op->type, old >> 16, value >> 16, 0) << 16;
}

bool atomics_commit(Launch *launch) {
  if (!launch->deferred.count) return true;
  if (!launch->session->await_turn(launch->session->context)) return launch->stopped = true, false;
  for (size_t i = 0; i < launch->deferred.count; i++) {
    const DeferredAtomic *atomic = &launch->deferred.items[i];
    uint64_t bits = 0;
    memcpy(&bits, atomic->memory, atomic->op->size);
    bits = apply(atomic->op, true, bits, atomic->value, atomic->swapped);
    memcpy(atomic->memory, &bits, atomic->op->size);
  }
  launch->deferred.count = 0;
  return true;
}

static void defer(const Request *request) {
  enum { MOST_DEFERRED = 1 << 18 };
  Launch *launch = request->warp->launch;
  const Op *op = request->op;
  FOR_LANES (lane, request->mask)
    PUSH(&launch->arena, launch->deferred,
         (DeferredAtomic){op, request->region->data + request_offset(request, lane),
                          lane_of(in_row(request->warp, op, 1), lane, op->size),
                          lane_of(in_row(request->warp, op, 2), lane, op->size)});
  if (launch->deferred.count > MOST_DEFERRED - LANES) atomics_commit(launch);
}

// True if it changed anything. `size` is the op's, and constant where this is inlined.
__attribute__((always_inline)) static inline bool update_sized(Row *olds, const Request *request,
                                                               uint32_t size) {
  const Op *op = request->op;
  const Row *values = row_of(request->warp, op->ins.items[1]),
            *swaps = row_of(request->warp, op->ins.items[2]);
  uint8_t *base = request->region->data + request->start;
  const uint32_t *offsets = request->pattern->spacing.offsets.lane;
  bool global = request->region->space == SPACE_GLOBAL;
  bool returns = op->outs.count, changed = false, adds = op->code == ATOMIC_ADD,
       whole = !type_is_float(op->type);
  uint32_t flip = request->warp->launch->session->backward ? LANES - 1 : 0;
  FOR_LANES (turn, flip ? (uint32_t)(reverse(request->mask) >> 32) : request->mask) {
    uint32_t lane = turn ^ flip;
    uint64_t old = 0, value = lane_of(values, lane, size);
    memcpy(&old, base + offsets[lane], size);
    uint64_t result = adds && whole ? old + value
                      : adds && size == 4 && op->type == TYPE_F32
                          ? add_floats(global, old, value)
                          : apply(op, global, old, value, lane_of(swaps, lane, size));
    memcpy(base + offsets[lane], &result, size);
    if (returns) set_lane(olds, lane, old);
    changed |= result != old;
  }
  return changed;
}

static bool update(Row *olds, const Request *request) {
  uint32_t size = request->op->size;
  return size == 4   ? update_sized(olds, request, 4)
         : size == 8 ? update_sized(olds, request, 8)
                     : update_sized(olds, request, 2);
}

// The uninitialised bits that each lane finds, and those that it leaves. `and` and `or` define the
// bits that they force.
static void follow_uninit(Row *olds, LanePayload *left, const Request *request,
                          UninitOrigin found) {
  const Op *op = request->op;
  const Region *region = request->region;
  const Row *values = row_of(request->warp, op->ins.items[1]);
  uint32_t bad_lanes =
      uninit_lanes(request->warp, op->ins.items[1]) | uninit_lanes(request->warp, op->ins.items[2]);
  FOR_LANES (lane, request->mask) {
    uint64_t old = 0, value = lane_of(values, lane, op->size);
    for (uint32_t i = 0; found.name && i < op->size; i++)
      old |= (uint64_t)(region->shadow[request_offset(request, lane) + i] ^ region->blank) << 8 * i;
    uint64_t kept = op->code == ATOMIC_AND    ? value
                    : op->code == ATOMIC_OR   ? ~value
                    : op->code == ATOMIC_EXCH ? 0
                                              : UINT64_MAX;
    uint64_t result =
        bad_lanes >> lane & 1 || (old && kept == UINT64_MAX) ? UINT64_MAX : old & kept;
    memcpy(left->uninit + lane * op->size, &result, op->size);
    set_lane(olds, lane, old);
  }
}

static void run_atomic(const Request *request) {
  Warp *warp = request->warp;
  const Op *op = request->op;
  Row olds[2], uninit[2];
  LanePayload left;
  UninitOrigin found = request_begin_read(request);
  if (warp->launch->mode >= LAUNCH_STORES && request->region->space == SPACE_GLOBAL) return;
  if (warp->launch->checked) race_write(request, NULL);
  left.origin = found.name ? found : uninit_among(warp, op->ins.items + 1, 2, request->mask);
  if (left.origin.name) follow_uninit(uninit, &left, request, found);
  if (warp->launch->is_forked && request->buffer)
    defer(request);
  else if (update(olds, request))
    warp->launch->idle_polls = 0;
  request_end_write(request, &left);
  if (op->outs.count)
    warp_write(warp, op->outs.items[0], olds, found.name ? uninit : NULL, found, request->mask);
  if (op->polls)
    warp_note_poll(warp, olds, request->start, request->mask,
                   request->region->space == SPACE_GLOBAL);
}

// Swaps one lane's 16 bytes, which are two values, if they are as it expects. True if it did.
static bool swap_wide(Row olds[2][2], const Request *request, uint32_t lane) {
  const Op *op = request->op;
  uint8_t *memory = request->region->data + request_offset(request, lane);
  uint64_t old[2], given[2][2];
  memcpy(old, memory, sizeof old);
  for (size_t half = 0; half < 2; half++) {
    set_lane(olds[half], lane, old[half]);
    for (size_t i = 0; i < 2; i++)
      given[i][half] = lane_of(row_of(request->warp, op->ins.items[1 + 2 * half + i]), lane, 8);
  }
  bool compares = op->code == ATOMIC_CAS;
  if (compares && memcmp(old, given[0], sizeof old) != 0) return false;
  memcpy(memory, given[compares], sizeof old);
  return memcmp(old, memory, sizeof old) != 0;
}

// Uninitialised data is not followed through these: the structures that they swap may have padding.
static void run_wide_atomic(const Request *request) {
  Warp *warp = request->warp;
  const Op *op = request->op;
  Row olds[2][2] = {0};
  request_begin_read(request);
  if (warp->launch->mode >= LAUNCH_STORES && request->region->space == SPACE_GLOBAL) return;
  if (warp->launch->checked) race_write(request, NULL);
  FOR_LANES (lane, request->mask)
    if (swap_wide(olds, request, lane)) warp->launch->idle_polls = 0;
  request_end_write(request, NULL);
  for (uint32_t i = 0; i < op->outs.count; i++) {
    warp_write(warp, op->outs.items[i], olds[i], NULL, (UninitOrigin){0}, request->mask);
    if (op->polls)
      warp_note_poll(warp, olds[i], request->start, request->mask,
                     request->region->space == SPACE_GLOBAL);
  }
}

bool execute_atomic(Warp *warp, const Op *op, uint32_t mask) {
  for (Request request = {warp, op, mask, .writes = true}; request_next(&request);) {
    if (request.region->space == SPACE_LOCAL)
      return report(warp, op, first_lane(mask), VERDICT_FAULT, "uses an atomic on local memory");
    op->size == 16 ? run_wide_atomic(&request) : run_atomic(&request);
  }
  if (op->dequeues && warp->launch->takes_turns) {
    warp->block->cluster->blocks->dequeued_at = warp_position(warp) + 1;
    warp_add_path(warp,
                  (Path){op - warp->launch->code->ops.items + 1, mask, .state = PATH_RESTING});
    return false;
  }
  return !warp->launch->stopped;
}
