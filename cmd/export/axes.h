// axes.h: how a target that is called with tensors learns the axes from their sizes.
#pragma once

#include "cmd/export/export.h"

// Adds `found`, the axes that are read from a dimension of a tensor, and `given`, those that no
// dimension tells. Outputs count only if `with_outputs`.
void axes_find(Export *exported, bool with_outputs);

// For a caller that passes no axis: gives each of `given` the one value that its workloads have.
bool axes_pin(Export *exported, Error *err);
