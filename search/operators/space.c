#include "search/operators/space.h"

enum { MAX_SIFTED = 20000 };

double space_size(const Kernel *kernel) {
  double size = 1;
  EACH (tunable, kernel->tunables) size *= (double)tunable->values.count;
  return size;
}

static Tuning combination(const Kernel *kernel, size_t index) {
  Tuning tuning = {0};
  for (size_t i = 0; i < kernel->tunables.count; i++) {
    const Tunable *tunable = &kernel->tunables.items[i];
    tuning.values[i] = tunable->values.items[index % tunable->values.count];
    index /= tunable->values.count;
  }
  return tuning;
}

bool space_list(Tunings *out, Arena *arena, const Kernel *kernel, const Chip *chip, size_t limit) {
  *out = (Tunings){0};
  if (space_size(kernel) > MAX_SIFTED) return false;
  size_t size = (size_t)space_size(kernel);
  for (size_t index = 0; index < size && out->count <= limit; index++) {
    Tuning tuning = combination(kernel, index);
    if (kernel_allows(kernel, &tuning, chip)) PUSH(arena, *out, tuning);
  }
  return out->count <= limit;
}

static int any_value(const Tunable *tunable, Rng *rng) {
  return tunable->values.items[rng_below(rng, tunable->values.count)];
}

// The nearest value above or below; `value` itself at the end of the list.
static int next_value(const Tunable *tunable, int value, bool up) {
  int next = value;
  EACH_VALUE (other, tunable->values) {
    if (other == value || (other > value) != up) continue;
    if (next == value || (other < next) == up) next = other;
  }
  return next;
}

Tuning space_step(const Kernel *kernel, const Tuning *from, size_t changes, Rng *rng) {
  Tuning tuning = *from;
  for (size_t change = 0; change < changes; change++) {
    size_t i = rng_below(rng, kernel->tunables.count);
    const Tunable *tunable = &kernel->tunables.items[i];
    uint64_t way = rng_below(rng, 5);
    tuning.values[i] =
        way == 4 ? any_value(tunable, rng) : next_value(tunable, tuning.values[i], way % 2);
  }
  return tuning;
}

Tuning space_draw(const Kernel *kernel, Rng *rng) {
  Tuning tuning = {0};
  for (size_t i = 0; i < kernel->tunables.count; i++)
    tuning.values[i] = any_value(&kernel->tunables.items[i], rng);
  return tuning;
}

const char *space_format(Arena *arena, const Kernel *kernel, const Tuning *tuning) {
  Buffer text = {.arena = arena};
  for (size_t i = 0; i < kernel->tunables.count; i++)
    buffer_printf(&text, "%s%s=%d", i ? " " : "", kernel->tunables.items[i].name,
                  tuning->values[i]);
  return buffer_text(&text);
}
