#include "eval/lang/language.h"

#include "eval/lang/cuda/language_cuda.h"

static const Language languages[] = {
    {"cuda", ".cu", kernel_parse, cuda_compile},
};

const Language *language_of(Source source) {
  for (size_t i = 0; i < COUNT(languages); i++)
    if (text_ends_with(source.name, languages[i].suffix)) return &languages[i];
  return &languages[0];
}

bool language_build(Executable *out, Finding *finding, Arena *arena, const Kernel *kernel,
                    const Chip *chip, int compiler, Error *err) {
  const Language *language = language_of(kernel->source);
  *out = executable_begin(arena, kernel);
  for (size_t i = 0; i <= kernel->overrides.count && finding->verdict == VERDICT_OK; i++) {
    Tuning tuning = i ? kernel->overrides.items[i - 1].tuning : kernel_defaults(kernel);
    if (!kernel_check_tuning(kernel, &tuning, chip, err)) return blame_directives(finding, err);
    size_t *entry_of = NEW(arena, size_t, kernel->directives.count);
    Binary module;
    if (!language->compile(&module, entry_of, finding, arena, kernel, &tuning, chip, compiler, err))
      return false;
    if (finding->verdict == VERDICT_OK &&
        !executable_add(out, arena, &tuning, &module, entry_of, err))
      return blame_directives(finding, err);
  }
  return true;
}
