// windows.h: single elements of a Python reference, at shapes where it cannot run in full.
//
// An element often depends on a narrow window of the inputs: in a softmax on its row, in a product
// on a row and a column. Which windows give which is learnt by trial, at small shapes. The
// reference is then run on the window around each spot, as if that were the whole problem.
#pragma once

#include "eval/judge/oracle.h"

// Makes the exam's reference ready for RUN_PROBE. It may change what is on the stage.
bool windows_prepare(Oracle *oracle, Error *err);

// The request's spots, with the values of those that it can afford.
bool windows_probe(SampledElements *out, Arena *arena, const Program *program, const Scope *scope,
                   const Binding *bindings, const RunOptions *request, Error *err);

// Of a window, along a dimension that is cut. With 1, a `squeeze` would lose the dimension.
enum { WINDOW_WIDTH = 2 };
