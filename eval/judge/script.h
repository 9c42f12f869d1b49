// script.h: a problem's .py file as a Program. It reads and writes the device's tensors as a kernel
// would, so the rest of the judge need not know which it has.
//
//   RUN_CHECK   runs it
//   RUN_SAMPLE  runs nothing, and gives the counters of a kernel that would take as long
//   RUN_PROBE   runs it on the windows of eval/judge/windows.h
//
// What the file does wrong is an input error, never a finding.
#pragma once

#include "eval/judge/program.h"
#include "eval/judge/run_options.h"
#include "eval/python/shared_tensors.h"

// `device` holds the tensors, wherever PyTorch runs.
Program script_program(Arena *arena, Script script, Device *device);

bool script_run(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                const Binding *bindings, const RunOptions *request, Error *err);

// A sheet with all that the script reads of `bindings`, and `poison` between its outputs' elements.
bool script_load(SharedTensors *out, Arena *arena, const Program *program, const Scope *scope,
                 const Binding *bindings, uint8_t poison, Error *err);

// What a script may have written goes back to the device.
bool script_store(const SharedTensors *sheet, const Program *program, const Binding *bindings,
                  Error *err);

// Of handing over so many elements and doing so many flops, in the warp instructions that the
// simulator would do meanwhile.
double script_cost(double elements, double flops);

// 0 if the problem does not say.
double script_flops(const Script *script, const Scope *scope);

// Calls a function on a sheet with the time that its size deserves. An input error gets the shape.
const cJSON *script_call(SharedTensors *sheet, const char *function, const Scope *scope,
                         Error *err);
