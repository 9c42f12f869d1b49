// The target `torch`: a package for pip, with an operator.
#include "cmd/export/binding.h"
#include "cmd/export/forward.h"

static bool make(Export *product, Error *err) {
  static const struct {
    const char *name, *template_name;
    bool in_package;
  } files[] = {
      {"README.md", "readme.md", false},    {"pyproject.toml", "pyproject.toml.in", false},
      {"setup.py", "setup.py.in", false},   {"__init__.py", "package.py.in", true},
      {"runtime.py", "runtime.py", true},   {"nvcc.py", "nvcc.py", true},
      {"launcher.cu", "launcher.cu", true},
  };
  Arena *arena = product->arena;
  binding_find_axes(product, false);
  if (forward_exists(product->winner->problem) &&
      !(binding_pin_axes(product, err) && forward_describe(product, err)))
    return false;
  binding_describe_python(product);
  cJSON_ReplaceItemInObject(product->data, "stem", cJSON_CreateString("launcher"));
  const char *package = text_format(arena, "kernelite_%s", product->name);
  export_set(product, "package", package);
  for (size_t i = 0; i < COUNT(files); i++)
    export_add(product,
               files[i].in_package ? text_format(arena, "%s/%s", package, files[i].name)
                                   : files[i].name,
               export_render(product, files[i].template_name));
  return true;
}

const Form torch_form = {.make = make};
