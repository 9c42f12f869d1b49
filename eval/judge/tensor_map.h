// tensor_map.h: a @tensor_map, worked out for one shape.
#pragma once

#include "eval/device/device.h"
#include "eval/plan/kernel.h"

// Refuses, with a caret, what the hardware would. In `scope`, a buffer's value is its index among
// the `binding_count` bindings.
bool tensor_map_plan(TensorMap *out, const MapDirective *directive, const Scope *scope,
                     const Binding *bindings, size_t binding_count, Error *err);
