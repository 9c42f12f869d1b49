// library_step.h: a step that NVIDIA's libraries carry out, and its directive. Exports embed it;
// see eval/problem/expr_tree.h.
#pragma once

#include "eval/problem/layout.h"

typedef enum { LIBRARY_GEMM, LIBRARY_CONV, LIBRARY_CONV_TRANSPOSED } LibraryOperation;

typedef enum { ACTIVATION_NONE, ACTIVATION_RELU, ACTIVATION_GELU } Activation;

// out = activation(alpha · a * b + beta · c + bias)
enum { OPERAND_OUT, OPERAND_A, OPERAND_B, OPERAND_BIAS, OPERAND_C, OPERAND_COUNT };

// A convolution has up to three dimensions in space, and each of these settings for each of them.
enum { CONV_RANK = 5, CONV_STRIDE = 0, CONV_PADDING, CONV_DILATION, CONV_SETTINGS };

// `x[m, k] strides(ld, 1) offset(4).T`. One that is left out has no buffer.
typedef struct {
  const Expr *buffer, *offset;
  Exprs shape, strides;
  bool transposed;
} OperandView;

typedef struct {
  LibraryOperation operation;
  OperandView views[OPERAND_COUNT];
  const Expr *alpha, *beta; // NULL is 1
  Activation activation;
  bool tf32, channels_last;
  Exprs settings[CONV_SETTINGS]; // none, one for all dimensions, or one for each
  const Expr *groups;
} LibraryDirective;

// One that is left out has a rank of 0. A GEMM's matrices have the dimensions [batch, rows,
// columns], and are row-major if the last stride is 1, and otherwise column-major. A convolution's
// tensors have CONV_RANK dimensions in PyTorch's order, of which the first in space may be added.
typedef struct {
  size_t binding;
  uint64_t offset;  // of its first element in that buffer
  uint64_t address; // of its first element
  Dtype dtype;
  Layout layout;
} Operand;

// No operand is empty, and all suit the library.
typedef struct {
  LibraryOperation operation;
  Operand operands[OPERAND_COUNT];
  double alpha, beta;
  Activation activation;
  bool tf32; // the operands are float32, and may be rounded to TF32
  uint64_t workspace, workspace_bytes;
  bool channels_last;
  int64_t groups, settings[CONV_SETTINGS][CONV_RANK]; // by the tensors' dimensions, from 2 on
} LibraryStep;

// Completes and checks a step whose operands are as `directive` views them, and brings those to the
// form above. `arch` is the chip's. An empty output is left empty.
bool library_step_finish(LibraryStep *step, const LibraryDirective *directive, const Scope *scope,
                         int arch, Error *err);
