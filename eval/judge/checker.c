// Runs a problem's check.cu or check.py.
#include <stdio.h>

#include "base/unicode.h"
#include "eval/judge/oracle.h"

static bool bind_copy(Binding *out, Arena *arena, Device *device, const Tensor *tensor, Str bytes,
                      Error *err) {
  *out = (Binding){tensor->name, tensor->dtype, tensor->access,
                   allocate_in(arena, device, bytes.size, err)};
  return out->memory && device->ops->write(device, out->memory, 0, bytes, err);
}

// The bindings follow problem_for_check.
static bool run_checker(int32_t *errors, RunResult *run, Arena *arena, Oracle *oracle,
                        const ReferenceOutput *answer, const Array *got, Error *err) {
  const Problem *problem = oracle->problem, *view = oracle->checker.problem;
  const Tensor *tensors = view->tensors.items;
  Device *device = oracle->device;
  Binding *bindings = NEW(arena, Binding, view->tensors.count);
  size_t next = problem->tensors.count;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    bindings[i] = oracle->stage.bindings[i];
    if (!tensor_is_judged(&problem->tensors.items[i])) continue;
    Str want = array_bytes(&answer->tensors[i].want);
    if (!bind_copy(&bindings[i], arena, device, &tensors[i], array_bytes(&got[i]), err) ||
        !bind_copy(&bindings[next], arena, device, &tensors[next], want, err))
      return false;
    next++;
  }
  *errors = 0;
  return bind_copy(&bindings[next], arena, device, &tensors[next],
                   (Str){(char *)errors, sizeof *errors}, err) &&
         run_trusted(run, arena, &oracle->checker, &oracle->stage.scope, bindings, err) &&
         device->ops->read(errors, device, bindings[next].memory, 0, sizeof *errors, err);
}

bool oracle_run_checker(Objection *out, Oracle *oracle, const ReferenceOutput *answer,
                        const Array *got, Error *err) {
  Arena arena = {0};
  RunResult run;
  bool ok = device_tensors_set(&oracle->stage, &answer->draw, err) &&
            run_checker(&out->errors, &run, &arena, oracle, answer, got, err);
  const char *name = oracle->checker.source.name;
  if (ok && *run.finding.message)
    snprintf(out->reason, sizeof out->reason, "%s objects: %s", name,
             unicode_truncate(&arena, run.finding.message, sizeof out->reason / 2));
  else if (ok)
    snprintf(out->reason, sizeof out->reason, "%s counts %d error%s", name, out->errors,
             out->errors == 1 ? "" : "s");
  arena_free(&arena);
  return ok;
}
