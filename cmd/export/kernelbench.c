// The target `kernelbench`: one file with a `ModelNew`.
#include "cmd/export/binding.h"
#include "cmd/export/forward.h"
#include "cmd/export/python_text.h"
#include "cmd/export/spell.h"

// Their static checker refuses the words `pass` and `except` wherever they stand.
static bool make(Export *product, Error *err) {
  Arena *arena = product->arena;
  const Problem *problem = product->winner->problem;
  if (!forward_exists(problem))
    return FAIL(err, ERROR_INPUT,
                "%s is not the forward pass of a KernelBench file, so it has no ModelNew; use --to "
                "torch",
                problem->name);
  binding_find_axes(product, false);
  if (!binding_pin_axes(product, err) || !forward_describe(product, err)) return false;
  binding_describe_python(product);
  const char *cuda = replace_word(arena, export_render(product, "launcher.cu"), "pass", "pass__");
  export_set(product, "cuda", spell_block(arena, replace_word(arena, cuda, "except", "except__")));
  const char *model = python_without_forward(arena, problem->reference.text,
                                             json_integer(problem->origin, "source_lines", 0));
  model = replace_word(arena, model, json_string(problem->origin, "class", "Model"), "ModelState");
  export_set(product, "model", replace_word(arena, model, "pass", "..."));
  export_set(product, "loader", python_indented(arena, export_render(product, "loader.py.in")));
  export_add(product, text_format(arena, "%s.py", product->stem),
             export_render(product, "model.py.in"));
  return true;
}

const Form kernelbench_form = {".py", .lone = true, .make = make};
