#include "eval/judge/simulate.h"

#include "base/clock.h"

// The pace so far says little, and nothing across launches, which differ in what a warp costs. So
// only a single launch is given up early: when it has used this share of its time, and would need
// this many times all of it.
#define PATIENCE 0.1
#define HOPELESS 5.0

typedef struct {
  const JobLimits *limits;
  const char *what;
  double start, first_done;
  size_t launches;
  bool hopeless;
} RunWatch;

static double bytes_of(const RunRequest *request) {
  double bytes = 0;
  for (size_t i = 0; i < request->binding_count; i++)
    bytes += (double)request->bindings[i].memory->size;
  return bytes;
}

// Beside each word that may be written, the checks keep its shadow and three stamps of 8 bytes.
bool simulate_with_checks(SimResult *out, Device *device, const RunRequest *request,
                          CheckedRun options, const JobLimits *limits, const char *what,
                          Error *err) {
  enum { RECORDS = 7 };
  double bytes = bytes_of(request);
  for (size_t i = 0; i < request->binding_count; i++)
    if (request->bindings[i].access != ACCESS_INPUT)
      bytes += RECORDS * (double)request->bindings[i].memory->size;
  if (bytes > limits->memory_bytes) return FAIL_OUT_OF_MEMORY(err, limits, what, bytes);
  device->sim->check(out, device, request, options);
  return !out->lacking_bytes ||
         FAIL_OUT_OF_MEMORY(err, limits, what, limits->memory_bytes + out->lacking_bytes);
}

// The pace counts from the first warps' end, since filling the inputs comes before that.
static bool watch(void *context, double done) {
  RunWatch *run = context;
  const JobLimits *limits = run->limits;
  limits_report(limits, run->what, done);
  if (run->first_done == 0 || done < run->first_done)
    run->first_done = done, run->start = clock_now();
  double spent = (clock_now() - run->start) / limits->seconds;
  run->hopeless = run->launches == 1 && spent > PATIENCE && done > run->first_done &&
                  spent > HOPELESS * (done - run->first_done);
  return !run->hopeless;
}

bool simulate_in_full(SimResult *out, Arena *arena, Device *device, RunRequest request,
                      FullRun options, const JobLimits *limits, const char *what, Error *err) {
  double bytes = bytes_of(&request);
  if (bytes > limits->memory_bytes) return FAIL_OUT_OF_MEMORY(err, limits, what, bytes);
  RunWatch run = {limits, what, .start = clock_now()};
  for (size_t i = 0; i < request.step_count; i++)
    run.launches += request.steps[i].kind != STEP_MEMSET;
  request.seconds_limit = limits->deadline - run.start;
  options.cores = limits->cores;
  options.spare_bytes = (uint64_t)MIN(limits->memory_bytes - bytes, 0x1p60);
  options.progress = watch;
  options.context = &run;
  device->sim->run_full(out, arena, device, &request, options);
  if (out->lacking_bytes)
    return FAIL_OUT_OF_MEMORY(err, limits, what, limits->memory_bytes + out->lacking_bytes);
  bool within_time = options.budget && !run.hopeless && clock_now() < limits->deadline;
  return !out->cut_short || within_time || FAIL_OUT_OF_TIME(err, limits, what);
}
