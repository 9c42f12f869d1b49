#include "eval/judge/program.h"

#include "eval/lang/cuda/compiler.h"

bool blame_directives(Finding *finding, const Error *err) {
  if (err->kind == ERROR_INPUT) finding_set(finding, VERDICT_MALFORMED, "%s", err->message);
  return err->kind == ERROR_INPUT;
}

bool program_parse(Program *out, Finding *finding, Arena *arena, Source source,
                   const Problem *problem, Error *err) {
  const Kernel *kernel = kernel_parse(arena, source, problem, err);
  *out = (Program){source, problem, .kernel = kernel};
  if (!kernel) return blame_directives(finding, err);
  PUSH(arena, out->variants, (Loaded){.kernel = kernel, .tuning = kernel_defaults(kernel)});
  for (size_t i = 0; i < kernel->overrides.count; i++)
    PUSH(arena, out->variants,
         (Loaded){.kernel = kernel, .tuning = kernel->overrides.items[i].tuning});
  return true;
}

static bool compile_variant(Loaded *variant, Finding *finding, Arena *arena, const Chip *chip,
                            int compiler, Error *err) {
  const Kernel *kernel = variant->kernel;
  if (!kernel_check_tuning(kernel, &variant->tuning, chip, err))
    return blame_directives(finding, err);
  variant->functions = kernel_functions(arena, kernel, &variant->tuning, chip);
  CompileRequest request = {.source = kernel->source,
                            .entries = variant->functions.names,
                            .lines = variant->functions.lines.items,
                            .arch = chip->arch};
  for (size_t i = 0; i < kernel->tunables.count; i++)
    PUSH(arena, request.tunables,
         (NamedValue){kernel->tunables.items[i].name, variant->tuning.values[i]});
  if (!compile(&variant->binary, finding, arena, compiler, &request, err)) return false;
  return finding->verdict != VERDICT_OK ||
         kernel_check_calls(kernel, &variant->functions, &variant->binary, err) ||
         blame_directives(finding, err);
}

bool program_compile(Program *program, Finding *finding, Arena *arena, const Chip *chip,
                     int compiler, Error *err) {
  for (size_t i = 0; i < program->variants.count && finding->verdict == VERDICT_OK; i++)
    if (!compile_variant(&program->variants.items[i], finding, arena, chip, compiler, err))
      return false;
  return true;
}

static void unload(void *object) {
  Loaded *variant = object;
  variant->device->ops->unload(variant->device, variant->module);
}

bool program_load(Program *out, Finding *finding, Arena *arena, const Program *compiled,
                  Device *device, Error *err) {
  size_t count = compiled->variants.count;
  Loaded *variants = arena_copy(arena, compiled->variants.items, count * sizeof *variants);
  *out = (Program){compiled->source, compiled->problem, device, compiled->kernel,
                   .variants = {variants, count, count}};
  for (Loaded *variant = variants; variant < variants + count; variant++) {
    variant->device = device;
    if (!device->ops->load(&variant->module, finding, device, &variant->binary, err)) return false;
    if (!variant->module) break;
    arena_defer(arena, unload, variant);
  }
  return true;
}

bool program_select(const Loaded **out, const Program *program, const Scope *scope, Error *err) {
  *out = &program->variants.items[0];
  bool holds = false;
  for (size_t i = 0; !holds && i < program->kernel->overrides.count; i++) {
    if (!expr_holds(&holds, program->kernel->overrides.items[i].condition, scope, err))
      return false;
    if (holds) *out = &program->variants.items[i + 1];
  }
  return true;
}
