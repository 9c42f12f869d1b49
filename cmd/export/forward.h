// forward.h: the `forward` of the module that a problem was imported from, over the exported
// kernel.
#pragma once

#include "cmd/export/export.h"

// Whether the problem is such a module's forward pass.
bool forward_exists(const Problem *problem);

// Adds what forward.py.in needs, from the problem's `origin`.
bool forward_describe(Export *exported, Error *err);
