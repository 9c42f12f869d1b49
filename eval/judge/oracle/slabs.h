// slabs.h: runs a reference.py piece by piece, at shapes where its tensors are large.
//
// An element often depends on a narrow slice of the inputs: in a softmax on its row, in a GEMM on a
// row and a column. A dimension along which that holds can be cut. eval/python/judge/slabs.py finds
// the cuts by trial, at small shapes. The reference is then run on one slab after another, as if
// each were the whole problem, which takes little memory.
#pragma once

#include "eval/judge/oracle/oracle.h"

// Returns the cuts as slabs.py describes them, or NULL if that fails.
const cJSON *slabs_find_cuts(Arena *arena, const Oracle *oracle, uint64_t seed, Error *err);

// Slabs that cover every judged tensor between them.
typedef struct {
  const Problem *problem;
  const cJSON *cuts;
  const Array *tensors;
  int64_t (*widths)[MAX_RANK]; // of a slab, for each result
  uint64_t count;              // 0 if the cuts leave some slab nearly as large as the whole
} SlabPlan;

// Slabs whose tensors take about `bytes`, or as little more as the cuts allow. It borrows the cuts
// and the tensors' layouts.
SlabPlan slabs_plan(Arena *arena, const Problem *problem, const cJSON *cuts, const Array *tensors,
                    double bytes);

Selection slabs_select(Arena *arena, const SlabPlan *plan, uint64_t nth);
