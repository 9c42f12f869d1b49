#include "eval/judge/compare/explain.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
  double low, high;
} Range;

// What the wrong elements have in common.
typedef struct {
  const Array *got;
  const Expected *expected;
  uint8_t poison;
  uint64_t count, untouched, not_finite, zeros, slight;
  Miss first;
  Range gain, offset, along[MAX_RANK];
} MissSummary;

static void extend(Range *range, double value, bool is_first) {
  *range =
      is_first ? (Range){value, value} : (Range){fmin(range->low, value), fmax(range->high, value)};
}

static bool is_untouched(const MissSummary *summary, uint64_t index) {
  size_t size = dtype_info(summary->got->dtype)->size;
  size_t offset = layout_offset(&summary->got->layout, index) * size;
  const char *before = summary->expected->before.data;
  for (size_t i = offset; i < offset + size; i++)
    if (summary->got->data[i] != (before ? before[i] : (char)summary->poison)) return false;
  return true;
}

static void record(void *context, const Miss *miss) {
  MissSummary *summary = context;
  bool is_first = summary->count++ == 0;
  if (is_first) summary->first = *miss;
  summary->untouched += is_untouched(summary, miss->index);
  summary->not_finite += !isfinite(miss->got);
  summary->zeros += miss->got == 0;
  summary->slight += fabs(miss->got - miss->want) < 50 * miss->allowed;
  extend(&summary->gain, miss->got / miss->want - 1, is_first);
  extend(&summary->offset, miss->got - miss->want, is_first);
  int64_t coordinates[MAX_RANK];
  layout_coordinates(coordinates, &summary->got->layout, miss->index);
  for (size_t i = 0; i < summary->got->layout.rank; i++)
    extend(&summary->along[i], (double)coordinates[i], is_first);
}

static bool is_narrow(Range range) {
  return range.high - range.low <= 0.01 * fabs(range.low);
}

static const char *value_pattern(Arena *arena, const MissSummary *summary) {
  bool several = summary->count >= 2;
  if (summary->untouched == summary->count)
    return summary->expected->before.data ? "left as it was" : "never written";
  if (summary->not_finite == summary->count) return "not finite: look for an overflow or 0 / 0";
  if (summary->zeros == summary->count) return "zero";
  if (several && is_narrow(summary->gain))
    return text_format(arena, "scaled by %.5g", 1 + (summary->gain.low + summary->gain.high) / 2);
  if (several && is_narrow(summary->offset))
    return text_format(arena, "off by %+.5g", (summary->offset.low + summary->offset.high) / 2);
  return summary->slight == summary->count ? "only slightly off, as when precision is lost" : NULL;
}

// The smallest box that holds them all, if it is smaller than the tensor: "y[:, 16:]".
static const char *place_pattern(Arena *arena, const char *name, const MissSummary *summary) {
  const Layout *layout = &summary->got->layout;
  Buffer box = {.arena = arena};
  const char *kind = NULL;
  for (size_t i = 0; i < layout->rank; i++) {
    Range range = summary->along[i];
    bool to_end = range.high == (double)(layout->dims[i] - 1);
    buffer_puts(&box, i ? ", " : "");
    if (range.low == 0 && to_end) {
      buffer_putc(&box, ':');
      continue;
    }
    bool single = range.low == range.high;
    buffer_printf(&box,
                  single   ? "%.0f"
                  : to_end ? "%.0f:"
                           : "%.0f:%.0f",
                  range.low, range.high + 1);
    if (to_end && 2 * range.low >= range.high)
      kind = "the tail, ";
    else if (single && layout->rank == 2 && summary->count > 1)
      kind = i ? "one column, " : "one row, ";
    else if (!kind)
      kind = "";
  }
  return kind ? text_format(arena, "%s%s[%s]", kind, name, buffer_text(&box)) : NULL;
}

const char *explain_miss(Arena *arena, const char *name, const Layout *layout, uint64_t where,
                         const Miss *miss) {
  int64_t coordinates[MAX_RANK];
  layout_coordinates(coordinates, layout, where);
  bool exact = miss->allowed == 0;
  int digits = exact ? 17 : miss->allowed < 1e-7 * fabs(miss->want) ? 12 : 7;
  return text_format(arena, "%s%s: got %.*g, wanted %.*g%s", name,
                     layout->rank ? layout_format(arena, coordinates, layout->rank) : "", digits,
                     miss->got, digits, miss->want,
                     exact || isinf(miss->want) ? ""
                                                : text_format(arena, " ± %.2g", miss->allowed));
}

const char *explain_tensor(Arena *arena, const char *name, const Array *got,
                           const Expected *expected, uint8_t poison) {
  MissSummary summary = {got, expected, .poison = poison};
  each_miss(got, expected, record, &summary);
  const char *place = place_pattern(arena, name, &summary), *value = value_pattern(arena, &summary);
  const char *verb = summary.count == 1 ? "is" : "are";
  Buffer out = {.arena = arena};
  buffer_printf(&out, "%s. %" PRIu64 " of %" PRIu64 " elements %s wrong",
                explain_miss(arena, name, &got->layout, summary.first.index, &summary.first),
                summary.count, got->layout.count, verb);
  if (place) buffer_printf(&out, ", all in %s", place);
  if (value) buffer_printf(&out, "; %s %s %s", summary.count == 1 ? "it" : "all", verb, value);
  return buffer_text(&out);
}
