// signature.h: what the text of a user's kernel suggests about its problem.
//
// This is a first guess for the user to correct. Nothing that is judged rests on it.
#pragma once

#include "base/source.h"
#include "eval/device/device.h"

typedef struct {
  const char *name;
  Dtype dtype;
  bool pointer;
  Access access; // of a pointer: input, output or both
} Parameter;

typedef struct {
  const char *name;
  VEC(Parameter) parameters;
  bool flat;       // it numbers its threads across the blocks, and not a block for each row
  bool planar;     // it uses blockIdx.y
  Str device_code; // the file, without the host code that follows its last kernel
} Signature;

// Of the file's first __global__ function.
bool signature_read(Signature *out, Arena *arena, Source source, Error *err);
