// oracle.h: a problem made ready on one device, under one seed, with the answers found so far.
#pragma once

#include "eval/judge/compare/tolerance.h"
#include "eval/judge/device_tensors.h"

typedef struct Resident Resident;

// What the reference gives for a draw: every element, or only some spots.
typedef struct {
  Arena *arena; // where it lives, and grows
  InputSpec draw;
  SampledElements spots; // none if it is whole
  Expected *tensors;     // one for each of the problem's; those that are not judged are empty
  Resident *resident;    // if not NULL, their elements are on the GPU: see resident.h
  uint64_t cost;         // of finding it on the simulator, roughly, in warp instructions
  Moments *pool;         // for each tensor, over other draws
  int pooled;            // the draws that S covers beside its own
  int nudges;            // the runs that D covers
} ReferenceOutput;

typedef struct TestCase TestCase;
typedef VEC(TestCase *) TestCases;

// A draw that kernels are checked on.
struct TestCase {
  Arena *arena; // its own
  InputSpec draw;
  bool kept;     // for every kernel
  uint64_t cost; // of the reference on the simulator, in warp instructions; 0 until it is known
  ReferenceOutput *answer; // NULL until it is needed
  TestCases smaller;       // those that have stood in for it
};

typedef struct {
  Arena arena;
  const Problem *problem;
  Device *device;
  uint64_t seed;
  Program reference, baseline, generator, checker; // the last two may be zeroed
  DeviceTensors stage;
  Verdict blamed;             // the latest against one of those
  TestCases test_cases;       // all that are kept
  TestCases checks;           // the standard ones, the cheapest first
  bool warm_cache;            // as in a RunOptions
  const int *cores;           // as in its Toolchain
  struct ThreadPool *threads; // in the copy that an errand gets: see crew.h
  size_t errand;
} Oracle;

// What turns a problem's files into programs, and runs them.
typedef struct {
  int compiler;
  Interpreter *interpreter;
  const int *cores; // that the current job has
} Toolchain;

// Compiles and loads the problem's kernels, and finds the answers to the standard checks. The exam
// borrows the problem. A kernel of the problem's that fails is an input error, with its verdict in
// `*blamed`; a problem that is too large for the simulator is `unsupported` there.
Oracle *oracle_open(Verdict *blamed, const Problem *problem, Device *device, Toolchain tools,
                    uint64_t seed, Error *err);
void oracle_close(Oracle *oracle);

bool oracle_is_simulated(const Oracle *oracle);

// A round that is kept, with its answer, for every kernel. `set` tells apart rounds that are
// otherwise alike.
TestCase *oracle_round(Oracle *oracle, const Workload *workload, InputDistribution distribution,
                       uint64_t set);

// Those that are timed, in the order of the workloads.
TestCases oracle_workload_rounds(Arena *arena, Oracle *oracle);

// One for a smaller shape that stands in for a round, which keeps it.
TestCase *oracle_smaller_round(const Oracle *oracle, TestCase *test_case, const Workload *workload);

// One that lasts as long as `arena`.
TestCase *test_case_create(Arena *arena, InputSpec draw);

// Whether the reference can run the round in full within `budget`. On a GPU it always can.
bool oracle_affords(bool *out, Oracle *oracle, TestCase *test_case, uint64_t budget, Error *err);

// Makes `round->answer`, and may drop those of other rounds from a GPU. If a default fill overflows
// the reference, this damps the round's draw.
bool oracle_answer(Oracle *oracle, TestCase *test_case, Error *err);

// The same, with the round's cost, if the simulator can do it within `budget`.
bool oracle_try_answer(Oracle *oracle, TestCase *test_case, uint64_t budget, Error *err);

// The reference's answer for any draw, as it is. With spots, those that the simulator could not
// work out are left out of the answer's.
bool answer_find(ReferenceOutput *out, Arena *arena, Oracle *oracle, const InputSpec *draw,
                 SampledElements spots, Error *err);

uint64_t answer_elements(const Problem *problem, const ReferenceOutput *answer);

// The values at those of `spots` that lie in `tensor`, as a vector.
Array spots_array(Arena *arena, SampledElements spots, size_t tensor, Dtype dtype);

// Widens the answer's allowance, by S from more draws and then by D, until it accepts `got` or can
// widen no more. `got` has an array for each tensor.
bool answer_accepts(bool *out, Oracle *oracle, ReferenceOutput *answer, const Array *got,
                    Error *err);

// One such step for this tensor, if the rule has one left.
bool answer_widen(bool *widened, Oracle *oracle, ReferenceOutput *answer, size_t tensor,
                  Error *err);

// Whether the tensors on the stage are right under the allowance as it stands.
bool answer_agrees(bool *out, Oracle *oracle, const ReferenceOutput *answer, Error *err);

// The first tensor with a wrong element under the allowance as it stands, or -1.
int answer_first_wrong(const Problem *problem, const ReferenceOutput *answer, const Array *got);

typedef struct {
  int32_t errors;
  char reason[2048]; // if there are any
} Objection;

// What the problem's check.cu or check.py says of `got`.
bool oracle_run_checker(Objection *out, Oracle *oracle, const ReferenceOutput *answer,
                        const Array *got, Error *err);

// An input error for a finding against one of the problem's own kernels.
void oracle_blame(Error *err, Oracle *oracle, const char *role, const Finding *finding,
                  const InputSpec *draw);
