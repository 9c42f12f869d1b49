#include "eval/device/sim/library.h"

#include "eval/device/sim/check/report.h"
#include "eval/device/sim/library_values.h"
#include "eval/estimate/library_time.h"

// What the host does in the time of one warp instruction, for the budgets.
enum { FLOPS_IN_ONE = 2000, BYTES_IN_ONE = 32 };

// An operand's bytes in its region, as ranges: one if it has no gaps, and otherwise an element
// each.
typedef struct {
  const Operand *operand;
  uint64_t next;
  size_t start, size;
} ByteRanges;

static bool next_range(ByteRanges *ranges) {
  const Layout *layout = &ranges->operand->layout;
  size_t element = dtype_info(ranges->operand->dtype)->size;
  if (ranges->next == layout->count) return false;
  uint64_t reached = 1;
  for (size_t i = 0; i < layout->rank; i++) reached *= layout->strides[i] ? layout->dims[i] : 1;
  bool whole = reached == layout->span;
  ranges->start = (ranges->operand->offset + layout_offset(layout, ranges->next)) * element;
  ranges->size = (whole ? layout->span : 1) * element;
  ranges->next = whole ? layout->count : ranges->next + 1;
  return true;
}

static bool check_read(Session *session, Region *region, const Operand *operand, int line) {
  if (session->timed && region->access == ACCESS_INPUT && !region->covered)
    region->covered = bits_create(region);
  bool may_be_uninit = session->checked && (region->blank || region->shadow);
  for (ByteRanges range = {.operand = operand}; next_range(&range);) {
    if (region->covered && region->access == ACCESS_INPUT)
      bits_set(region->covered, region, range.start, range.size);
    for (size_t at = range.start; may_be_uninit && at < range.start + range.size; at++) {
      if ((region->shadow ? region->shadow[at] : 0) == region->blank) continue;
      finding_set(session->finding, VERDICT_WRONG,
                  "%s: the library reads %s, which is uninitialised; write it first, or clear it "
                  "with a @zero",
                  place_of(session->source_name, line).text, element_name(region, at, 1).text);
      return false;
    }
  }
  return true;
}

static void mark_written(const Session *session, Region *region, const Operand *operand) {
  region->changed = true;
  if (!session->checked || !(region->blank || region->shadow)) return;
  if (!region->shadow) region->shadow = region_allocate(region, region->size);
  for (ByteRanges range = {.operand = operand}; next_range(&range);)
    memset(region->shadow + range.start, region->blank, range.size);
}

// Scratch that fits in the L2 is taken to stay there between steps.
static LaunchUsage usage_of(Arena *arena, const SimGpu *gpu, Region *const *regions,
                            const Step *step) {
  const Chip *chip = &gpu->model.chip;
  LaunchUsage usage = {.line = step->line};
  double dram_bytes = 0;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    const Operand *operand = &step->library->operands[i];
    if (!operand->layout.rank) continue;
    const Region *region = regions[operand->binding];
    double bytes = operand_bytes(operand);
    BufferUse use = {space_id(&gpu->space, region), region->access, (double)region->size,
                     .high = bytes};
    *(i == OPERAND_OUT ? &use.written : &use.read) = bytes / SECTOR;
    PUSH(arena, usage.buffers, use);
    if (use.access != ACCESS_SCRATCH || 2 * bytes > gpu->model.design.l2_usable * chip->l2_bytes)
      dram_bytes += bytes;
  }
  usage.library_us = library_us(step->library, chip, dram_bytes);
  return usage;
}

static bool afford(Session *session, const LibraryStep *step) {
  double cost = library_flops(step) / FLOPS_IN_ONE;
  for (int i = 0; i < OPERAND_COUNT; i++) cost += operand_bytes(&step->operands[i]) / BYTES_IN_ONE;
  session->latest_end = session->executed += (uint64_t)cost;
  return !session->budget || session->executed <= session->budget;
}

bool library_run(LaunchUsage *usage, Arena *arena, Session *session, Region *const *regions,
                 const Step *step, LaunchMode mode, int cores) {
  const Operand *operands = step->library->operands;
  Region *out = regions[operands[OPERAND_OUT].binding];
  *usage = usage_of(arena, session->gpu, regions, step);
  if (mode == LAUNCH_SAMPLE) { // later launches get zeros, the guess of any estimate
    session->incomplete = true;
    out->byte = 0;
    region_set_uninit(out, false);
    return true;
  }
  if (!afford(session, step->library)) return session->cut_short = true, false;
  uint8_t *data[OPERAND_COUNT] = {0};
  for (int i = 0; i < OPERAND_COUNT; i++) {
    if (!operands[i].layout.rank) continue;
    Region *region = regions[operands[i].binding];
    bool is_read = i != OPERAND_OUT && (i != OPERAND_C || step->library->beta != 0);
    if (is_read && !check_read(session, region, &operands[i], step->line)) return false;
    region_touch(region, operands[i].offset * region->element,
                 operands[i].layout.span * region->element);
    data[i] = region->data + operands[i].offset * region->element;
  }
  mark_written(session, out, &operands[OPERAND_OUT]);
  session->cut_short = !library_compute(step->library, data, cores, session->deadline);
  return !session->cut_short;
}
