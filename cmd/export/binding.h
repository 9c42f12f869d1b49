// binding.h: what the targets that are called with PyTorch's tensors share.
#pragma once

#include "cmd/export/export.h"

// Adds `found`, the axes that are read from a dimension of a tensor, and `given`, those that no
// dimension tells. Outputs count only if `with_outputs`.
void binding_find_axes(Export *product, bool with_outputs);

// For a caller that passes no axis: gives each of `given` the one value that its workloads have.
bool binding_pin_axes(Export *product, Error *err);

// Adds the rest of what signature.py.in needs.
void binding_describe_python(Export *product);
