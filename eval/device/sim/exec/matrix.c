#include "eval/device/sim/exec/matrix.h"

#include <string.h>

#include "eval/device/sim/check/order.h"
#include "eval/device/sim/check/uninit.h"
#include "eval/device/sim/exec/registers.h"
#include "eval/device/sim/exec/request.h"
#include "eval/device/sim/lanes/scalar.h"

enum { TILE_BYTES = 128, MAX_ELEMENTS = 32 * 64, MAX_RESULTS = 16 };

static void copy_tile(void *out, const Warp *warp, const void *tile, bool transposed) {
  static const uint32_t lines[] = {0, 16, 32, 48, 64, 80, 96, 112};
  warp->launch->lanes->load_tile(out, tile, lines, transposed);
}

static uint32_t addressing_lanes(const Warp *warp, uint32_t tiles) {
  return warp->alive & (uint32_t)(((uint64_t)1 << 8 * tiles) - 1);
}

// The common case: one request for all the lines, and no uninitialised data anywhere.
static bool load_tiles_at_once(const Request *request) {
  Warp *warp = request->warp;
  const Op *op = request->op;
  if (warp->uninit_count || lane_count(request->mask) != 8 * op->outs.count ||
      (warp->launch->checked && uninit_find(request).name))
    return false;
  request_note_read(request);
  for (size_t i = 0; i < op->outs.count; i++)
    warp->launch->lanes->load_tile(out_row(warp, op, i), request->region->data + request->start,
                                   &request->pattern->spacing.offsets.lane[8 * i], op->code);
  return true;
}

static void load_tiles(Warp *warp, const Op *op) {
  LanePayload payload;
  payload.origin = (UninitOrigin){0};
  if (warp->alive != ALL_LANES) memset(payload.bytes, 0, sizeof payload.bytes);
  for (Request request = {warp, op, .remaining = addressing_lanes(warp, op->outs.count)};
       request_next(&request); request_read(&payload, &request, op->size))
    if (load_tiles_at_once(&request)) return;
  for (size_t i = 0; i < op->outs.count && !warp->launch->stopped; i++) {
    Row row, uninit;
    copy_tile(&row, warp, payload.bytes + i * TILE_BYTES, op->code);
    if (payload.origin.name) copy_tile(&uninit, warp, payload.uninit + i * TILE_BYTES, op->code);
    warp_write(warp, op->outs.items[i], &row, payload.origin.name ? &uninit : NULL, payload.origin,
               warp->alive);
  }
}

static void store_tiles(Warp *warp, const Op *op) {
  uint32_t count = op->ins.count - 1;
  LanePayload payload;
  payload.origin = uninit_among(warp, op->ins.items + 1, count, warp->alive);
  for (size_t i = 0; i < count; i++) {
    copy_tile(payload.bytes + i * TILE_BYTES, warp, row_of(warp, op->ins.items[i + 1]), op->code);
    if (payload.origin.name)
      copy_tile(payload.uninit + i * TILE_BYTES, warp, shadow_of(warp, op->ins.items[i + 1]),
                op->code);
  }
  for (Request request = {warp, op, addressing_lanes(warp, count), .writes = true};
       request_next(&request);)
    request_write(&request, &payload);
}

// The registers of a fragment, and how its matrix lies in an array.
typedef struct {
  const Fragment *fragment;
  const Ref *values;
  uint32_t line_stride, place_stride;
} MmaOperand;

static uint32_t index_of(const MmaOperand *operand, Position position, uint32_t lane) {
  return (position.line + lane / 4) * operand->line_stride +
         (position.place + lane % 4 * operand->fragment->group) * operand->place_stride;
}

static uint32_t shift_of(const Fragment *fragment, uint32_t element) {
  return element % fragment_packing(fragment) * type_bits(fragment->type);
}

static uint64_t bits_in(const Row *rows, const Fragment *fragment, uint32_t element,
                        uint32_t lane) {
  uint32_t bits = type_bits(fragment->type);
  if (bits == 64) return rows[0].lane[lane] | (uint64_t)rows[1].lane[lane] << 32;
  return rows->lane[lane] >> shift_of(fragment, element) & UINT32_MAX >> (32 - bits);
}

static Ref value_of(const MmaOperand *operand, uint32_t element) {
  return operand->values[element / fragment_packing(operand->fragment)];
}

// Every type but f64 and s32 fits a float, and all but f32 a tf32. This widens each element of one
// register, and returns how many there are.
static uint32_t widen(Row *out, const Warp *warp, const Fragment *fragment, const Row *row) {
  LaneFunction *const *functions = warp->launch->lanes->functions;
  uint32_t count = fragment_packing(fragment), bits = type_bits(fragment->type);
  for (uint32_t i = 0; i < count; i++) {
    Row shift;
    row_fill(&shift, i * bits, 1);
    functions[fragment->type == TYPE_F16    ? LANE_F16_TO_F32
              : fragment->type == TYPE_BF16 ? LANE_BF16_TO_F32
              : fragment->type == TYPE_E4M3 ? LANE_E4M3_TO_F32
              : fragment->type == TYPE_E5M2 ? LANE_E5M2_TO_F32
                                            : LANE_SHR](&out[i], row, &shift, row);
  }
  return count;
}

static void unpack_doubles(double *matrix, const Warp *warp, const MmaOperand *operand) {
  const Fragment *fragment = operand->fragment;
  for (uint32_t element = 0; element < fragment_elements(fragment); element++) {
    const Row *rows = row_of(warp, value_of(operand, element));
    Position position = fragment_find(fragment, element);
    for (uint32_t lane = 0; lane < LANES; lane++)
      matrix[index_of(operand, position, lane)] =
          number_to_double(bits_in(rows, fragment, element, lane), fragment->type);
  }
}

// Each of these leaves one element of the result in each row of `results`, or in two for f64.

static void multiply_floats(Row *results, const Warp *warp, const Op *op) {
  enum { MOST_ROWS = 2 * MAX_RESULTS + 2 * MAX_ELEMENTS / LANES };
  const MmaShape *gemm = op->gemm;
  _Alignas(64) Row rows[MOST_ROWS];
  uint32_t indices[MOST_ROWS], count = 0, next = 0, packing = fragment_packing(&gemm->a);
  uint32_t tiles = gemm->a.lines / 8, depth = gemm->a.length / 4;
  for (; next < op->ins.count; next++) {
    uint32_t a_count = fragment_registers(&gemm->a),
             factors = a_count + fragment_registers(&gemm->b);
    const Fragment *fragment = next < a_count ? &gemm->a : next < factors ? &gemm->b : &gemm->c;
    uint32_t elements = widen(&rows[count], warp, fragment, in_row(warp, op, next));
    for (uint32_t i = 0; i < elements; i++, count++)
      indices[next < a_count ? (next / tiles * packing + i) * tiles + next % tiles : count] = count;
  }
  uint32_t columns = gemm->b.lines / 8;
  const uint32_t *b = indices + tiles * depth, *sums = b + columns * depth;
  warp->launch->lanes->multiply(
      rows, &(TileGemm){TYPE_TF32, tiles, columns, depth, indices, b, sums, sums});
  for (size_t i = 0; i < fragment_elements(&gemm->d); i++)
    warp->launch->lanes->functions[gemm->d.type == TYPE_F16 ? LANE_F32_TO_F16 : LANE_MOVE](
        results + i, &rows[sums[i]], rows, rows);
}

// Sums of small integers are exact in doubles.
static void multiply_doubles(Row *results, const Warp *warp, const MmaOperand operands[4],
                             bool saturates) {
  double a[MAX_ELEMENTS] = {0}, b[MAX_ELEMENTS] = {0}, sums[MAX_ELEMENTS / 2] = {0};
  const Fragment *d = operands[3].fragment;
  uint32_t depth = operands[0].fragment->length, rows = d->type == TYPE_F64 ? 2 : 1;
  unpack_doubles(a, warp, &operands[0]);
  unpack_doubles(b, warp, &operands[1]);
  unpack_doubles(sums, warp, &operands[2]);
  for (uint32_t element = 0; element < fragment_elements(d); element++) {
    Position position = fragment_find(d, element);
    for (uint32_t lane = 0; lane < LANES; lane++) {
      uint32_t index = index_of(&operands[3], position, lane), row = index / d->length,
               column = index % d->length;
      double sum = sums[index];
      for (uint32_t k = 0; k < depth; k++)
        sum = fma(a[row * depth + k], b[k * d->length + column], sum);
      uint64_t bits =
          number_from_double(sum, d->type == TYPE_S32 && !saturates ? TYPE_S64 : d->type);
      for (uint32_t i = 0; i < rows; i++)
        results[element * rows + i].lane[lane] = (uint32_t)(bits >> 32 * i);
    }
  }
}

static bool is_uninit(const Warp *warp, const MmaOperand *operand, uint32_t element,
                      uint32_t lane) {
  return bits_in(shadow_of(warp, value_of(operand, element)), operand->fragment, element, lane);
}

static uint32_t lines_with_uninit(const Warp *warp, const MmaOperand *operand) {
  uint32_t lines = 0;
  for (uint32_t element = 0; element < fragment_elements(operand->fragment); element++)
    FOR_LANES (lane, uninit_lanes(warp, value_of(operand, element)))
      lines |= (uint32_t)is_uninit(warp, operand, element, lane)
               << (fragment_find(operand->fragment, element).line + lane / 4);
  return lines;
}

// Uninitialised data in a row of A or a column of B reaches that row or column alone.
static void find_uninit(Row *uninit, const Warp *warp, const MmaOperand operands[4]) {
  uint32_t rows = lines_with_uninit(warp, &operands[0]),
           columns = lines_with_uninit(warp, &operands[1]);
  bool wide = operands[3].fragment->type == TYPE_F64;
  for (uint32_t element = 0; element < fragment_elements(operands[3].fragment); element++) {
    Position position = fragment_find(operands[3].fragment, element);
    for (uint32_t lane = 0; lane < LANES; lane++)
      uninit[element << wide].lane[lane] = uninit[(element << wide) + wide].lane[lane] = truth(
          (rows >> (position.line + lane / 4) | columns >> (position.place + lane % 4 * 2)) & 1 ||
          is_uninit(warp, &operands[2], element, lane));
  }
}

static void pair_up(Row *rows, const Warp *warp, uint32_t count) {
  for (size_t i = 0; i < count; i++)
    warp->launch->lanes->functions[LANE_PACK16](rows + i, rows + 2 * i, rows + 2 * i + 1, rows);
}

static void multiply(Warp *warp, const Op *op) {
  const MmaShape *gemm = op->gemm;
  const Ref *b = op->ins.items + fragment_registers(&gemm->a),
            *c = b + fragment_registers(&gemm->b);
  uint32_t width = gemm->d.length;
  const MmaOperand operands[4] = {{&gemm->a, op->ins.items, gemm->a.length, 1},
                                  {&gemm->b, b, 1, width},
                                  {&gemm->c, c, width, 1},
                                  {&gemm->d, op->outs.items, width, 1}};
  _Alignas(64) Row results[2 * MAX_RESULTS], uninit[2 * MAX_RESULTS];
  if (gemm->d.type == TYPE_F32 || gemm->d.type == TYPE_F16)
    multiply_floats(results, warp, op);
  else
    multiply_doubles(results, warp, operands, gemm->saturates);
  UninitOrigin origin = uninit_among(warp, op->ins.items, op->ins.count, warp->alive);
  if (origin.name) find_uninit(uninit, warp, operands);
  if (gemm->d.type == TYPE_F16) pair_up(results, warp, op->outs.count);
  if (gemm->d.type == TYPE_F16 && origin.name) pair_up(uninit, warp, op->outs.count);
  for (uint32_t i = 0, row = 0; i < op->outs.count; row += rows_in(warp, op->outs.items[i++]))
    warp_write(warp, op->outs.items[i], results + row, origin.name ? uninit + row : NULL, origin,
               warp->alive);
}

// The instruction is for the whole warp, so its lanes are in step around it.
void matrix_run(Warp *warp, const Op *op) {
  if (warp->launch->checked) order_warp(warp);
  const TileGemm *in_place = site_of(warp->launch, op)->gemm;
  if (in_place && !warp->uninit_count)
    warp->launch->lanes->multiply(warp->rows, in_place);
  else if (op->kind == OP_MMA)
    multiply(warp, op);
  else if (op->kind == OP_LOAD_MATRIX)
    load_tiles(warp, op);
  else
    store_tiles(warp, op);
  if (warp->launch->checked) order_warp(warp);
}
