// execute.c: the stand-in GPU at work, and its clock.
#include <stdio.h>
#include <string.h>

#include "base/rng.h"
#include "tests/doubles/cuda/state.h"

// Nanoseconds before a kernel starts. The host is slow, so that a time with its gaps in it shows.
enum { HOST_GAP = 1000000, GRAPH_GAP = 500 };

static uint64_t now = 1;
static Rng noise;
static void (*the_observer)(const KernelEvent *event);

// The L2, as far as it matters: a graph's kernels take half their time unless the last clearing
// before them was large enough to flush it, and persisting lines were reset.
static bool flushed, in_graph, cold;

void stand_in_observe(void (*observer)(const KernelEvent *event)) {
  the_observer = observer;
}

static CUresult outcome(const Finding *finding) {
  static const struct {
    const char *word;
    CUresult result;
  } faults[] = {{"misaligned", CUDA_ERROR_MISALIGNED_ADDRESS},
                {"assert", CUDA_ERROR_ASSERT},
                {"trap", CUDA_ERROR_LAUNCH_FAILED}};
  if (finding->verdict == VERDICT_OK) return CUDA_SUCCESS;
  if (finding->verdict == VERDICT_TIMEOUT) return CUDA_ERROR_NOT_READY;
  if (finding->verdict == VERDICT_UNSUPPORTED) {
    fprintf(stderr, "stand-in GPU: %s\n", finding->message);
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  for (size_t i = 0; i < COUNT(faults); i++)
    if (strstr(finding->message, faults[i].word)) return faults[i].result;
  return CUDA_ERROR_ILLEGAL_ADDRESS;
}

static void pass_time(const Work *work, const SimResult *result) {
  bool is_memset = work->kind == WORK_ON_HOST && work->nanoseconds == STAND_IN_MEMSET;
  if (is_memset && !work->in_graph) return;
  if (work->in_graph && !in_graph) {
    cold = flushed && (the_context.persisting_reset || the_context.chip.arch < 80);
    the_context.persisting_reset = false;
  }
  now += work->in_graph && in_graph ? GRAPH_GAP : HOST_GAP;
  in_graph = work->in_graph;
  double factor = 1 + rng_unit(&noise) * (double)stand_in_settings()->jitter / 100;
  if (in_graph && !cold) factor /= 2;
  KernelEvent event = {now, now + (uint64_t)(1000 * factor * result->time_us), in_graph,
                       result->counters, is_memset ? "memset32" : NULL};
  now = event.end;
  if (the_observer) the_observer(&event);
}

void stand_in_host_kernel(CUstream stream, uint64_t nanoseconds, void (*body)(const void *argument),
                          const void *argument, size_t size) {
  stream_submit(stream, &(Work){WORK_ON_HOST, .size = size, .nanoseconds = nanoseconds,
                                .body = body, .argument = argument});
}

static CUresult launch(const Work *work) {
  const PtxModule *module = program_module(work->launch.program);
  long doom = stand_in_settings()->doom_error;
  if (doom && strstr(module->functions.items[work->launch.function].name, "doomed"))
    return (CUresult)doom;
  Arena arena = {0};
  SimResult result;
  machine_launch(&result, &arena, the_context.machine, &work->launch);
  arena_free(&arena);
  if (result.finding.verdict == VERDICT_OK) pass_time(work, &result);
  return outcome(&result.finding);
}

CUresult work_execute(const Work *work) {
  if (work->kind == WORK_LAUNCH) return launch(work);
  if (work->kind == WORK_ON_HOST) {
    if (work->body) work->body(work->argument);
    pass_time(work, &(SimResult){.time_us = (double)work->nanoseconds / 1000});
    return CUDA_SUCCESS;
  }
  if (work->kind == WORK_SET)
    memset(work->to, work->byte, work->size);
  else
    memcpy(work->to, work->from, work->size);
  flushed = (double)work->size >= 2 * the_context.chip.l2_bytes;
  return CUDA_SUCCESS;
}
