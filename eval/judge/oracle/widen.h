// widen.h: widens a reference output's tolerance, by S from more inputs and then by D.
//
// That takes many runs of the reference and can only turn a wrong element right, so it waits until
// an element is wrong and stops once none is.
#pragma once

#include "eval/judge/oracle/oracle.h"

// The output to compare `got` with. Where PyTorch leaves ties open, a kernel's indices may be
// another valid answer: this is then a new output, of the reference with its ties broken as in
// `got`.
ReferenceOutput *widen_follow_ties(Arena *arena, const Oracle *oracle, ReferenceOutput *output,
                                   const Array *got, Error *err);

// Whether `got`, which has an array for each tensor, is right under the widest tolerance. `output`
// must be on the host.
bool widen_until_right(bool *right, const Oracle *oracle, ReferenceOutput *output, const Array *got,
                       Error *err);

// Whether the GPU accepts the outputs in `tensors`; never, unless `output` is resident. Whatever
// stops this short of losing the device, such as a lack of room, leaves the decision to the host.
bool widen_on_gpu(bool *right, const Oracle *oracle, ReferenceOutput *output,
                  const DeviceTensors *tensors, Error *err);
