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
} Survey;

static void extend(Range *range, double value, bool is_first) {
  *range =
      is_first ? (Range){value, value} : (Range){fmin(range->low, value), fmax(range->high, value)};
}

static bool is_untouched(const Survey *survey, uint64_t index) {
  size_t size = dtype_info(survey->got->dtype)->size;
  size_t offset = layout_offset(&survey->got->layout, index) * size;
  const char *before = survey->expected->before.data;
  for (size_t i = offset; i < offset + size; i++)
    if (survey->got->data[i] != (before ? before[i] : (char)survey->poison)) return false;
  return true;
}

static void record(void *context, const Miss *miss) {
  Survey *survey = context;
  bool is_first = survey->count++ == 0;
  if (is_first) survey->first = *miss;
  survey->untouched += is_untouched(survey, miss->index);
  survey->not_finite += !isfinite(miss->got);
  survey->zeros += miss->got == 0;
  survey->slight += fabs(miss->got - miss->want) < 50 * miss->allowed;
  extend(&survey->gain, miss->got / miss->want - 1, is_first);
  extend(&survey->offset, miss->got - miss->want, is_first);
  int64_t coordinates[MAX_RANK];
  layout_coordinates(coordinates, &survey->got->layout, miss->index);
  for (size_t i = 0; i < survey->got->layout.rank; i++)
    extend(&survey->along[i], (double)coordinates[i], is_first);
}

static bool is_narrow(Range range) {
  return range.high - range.low <= 0.01 * fabs(range.low);
}

static const char *value_pattern(Arena *arena, const Survey *survey) {
  bool several = survey->count >= 2;
  if (survey->untouched == survey->count)
    return survey->expected->before.data ? "left as it was" : "never written";
  if (survey->not_finite == survey->count) return "not finite: look for an overflow or 0 / 0";
  if (survey->zeros == survey->count) return "zero";
  if (several && is_narrow(survey->gain))
    return text_format(arena, "scaled by %.5g", 1 + (survey->gain.low + survey->gain.high) / 2);
  if (several && is_narrow(survey->offset))
    return text_format(arena, "off by %+.5g", (survey->offset.low + survey->offset.high) / 2);
  return survey->slight == survey->count ? "only slightly off, as when precision is lost" : NULL;
}

// The smallest box that holds them all, if it is smaller than the tensor: "y[:, 16:]".
static const char *place_pattern(Arena *arena, const char *name, const Survey *survey) {
  const Layout *layout = &survey->got->layout;
  Buffer box = {.arena = arena};
  const char *kind = NULL;
  for (size_t i = 0; i < layout->rank; i++) {
    Range range = survey->along[i];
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
    else if (single && layout->rank == 2 && survey->count > 1)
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
  return text_format(
      arena, "%s%s: got %.*g, wanted %.*g%s", name,
      layout->rank ? layout_spell(arena, coordinates, layout->rank) : "", digits, miss->got, digits,
      miss->want, exact || isinf(miss->want) ? "" : text_format(arena, " ± %.2g", miss->allowed));
}

const char *explain_tensor(Arena *arena, const char *name, const Array *got,
                           const Expected *expected, uint8_t poison) {
  Survey survey = {got, expected, .poison = poison};
  each_miss(got, expected, record, &survey);
  const char *place = place_pattern(arena, name, &survey), *value = value_pattern(arena, &survey);
  const char *verb = survey.count == 1 ? "is" : "are";
  Buffer out = {.arena = arena};
  buffer_printf(&out, "%s. %" PRIu64 " of %" PRIu64 " elements %s wrong",
                explain_miss(arena, name, &got->layout, survey.first.index, &survey.first),
                survey.count, got->layout.count, verb);
  if (place) buffer_printf(&out, ", all in %s", place);
  if (value) buffer_printf(&out, "; %s %s %s", survey.count == 1 ? "it" : "all", verb, value);
  return buffer_text(&out);
}
