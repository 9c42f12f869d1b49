// What one process sends another. Every reader gets the same bytes, and what one accepts must
// survive being passed on.
#include "eval/lang/cuda/server/log.h"
#include "eval/lang/cuda/wire.h"
#include "eval/pool/protocol.h"
#include "tests/fuzz/target.h"

static const char *function_names[] = {"f"};
static const CompileRequest request = {
    {"k.cu", "__global__ void f(float *x) {}"}, .entries = {function_names, 1, 1}, .arch = 90};

static bool read_greeting(Arena *arena, Str message, Error *err) {
  RunnerConfig runner_config;
  return runner_config_decode(&runner_config, arena, message, err);
}

static bool read_welcome(Arena *arena, Str message, Error *err) {
  RunnerReady ready;
  if (!runner_ready_decode(&ready, arena, message, err)) return false;
  PROMISE(runner_ready_decode(&ready, arena, runner_ready_encode(arena, &ready), err));
  return true;
}

static bool read_problem(Arena *arena, Str message, Error *err) {
  const Problem *problem = problem_decode(arena, message, err);
  if (problem) problem_encode(arena, problem);
  return problem != NULL;
}

static bool read_job(Arena *arena, Str message, Error *err) {
  Job job;
  bool new_problem;
  return job_decode(&job, &new_problem, arena, message, err);
}

static bool read_outcome(Arena *arena, Str message, Error *err) {
  RunnerReply outcome;
  if (!runner_reply_decode(&outcome, arena, message, err)) return false;
  PROMISE(runner_reply_decode(&outcome, arena, runner_reply_encode(arena, &outcome), err));
  return true;
}

static bool read_compile_request(Arena *arena, Str message, Error *err) {
  CompileRequest read;
  return wire_read_request(&read, arena, message, err);
}

static bool read_compile_reply(Arena *arena, Str message, Error *err) {
  Binary binary;
  Finding finding;
  return wire_read_reply(&binary, &finding, arena, message, &request, err);
}

static bool read_compile_log(Arena *arena, Str message, UNUSED Error *err) {
  return log_parse(arena, message.data).count > 0;
}

static bool run(Arena *arena, Str input) {
  static bool (*const readers[])(Arena *, Str, Error *) = {
      read_greeting, read_welcome,         read_problem,       read_job,
      read_outcome,  read_compile_request, read_compile_reply, read_compile_log};
  bool accepted = false;
  Error err;
  for (size_t i = 0; i < COUNT(readers); i++) accepted |= readers[i](arena, input, &err);
  return accepted;
}

static Str sample_outcome(Arena *arena, const DeviceInfo *device) {
  RunnerReply outcome = {.evaluation = evaluation_begin("k.cu", device)};
  Evaluation *evaluation = &outcome.evaluation;
  WorkloadResult result = {.weight = 1,
                           .time_us = 2,
                           .baseline_us = 3,
                           .sol_us = 1,
                           .simulated = true,
                           .bottleneck = "dram"};
  PUSH(arena, result.axes, (NamedValue){"rows", 3});
  launch_times_add(&result.launches, arena, 3, 2, "dram");
  PUSH(arena, evaluation->workloads, result);
  WarpTimeline *timeline = NEW(arena, WarpTimeline, 1);
  timeline_add(timeline, arena, (Slice){SLICE_BARRIER, 1, 2, 7, 3, 0.5, 1.25});
  evaluation->timeline = timeline;
  PUSH(arena, evaluation->warnings, "it reads a clock");
  PUSH(arena, evaluation->resources, (Resources){"f", 32, 1024, 0});
  PUSH(arena, evaluation->hot_lines, (HotLine){7, 0.5});
  PUSH(arena, outcome.dump, (Attachment){"y.got.npy", {"a\0b", 3}});
  evaluation_summarize(evaluation);
  return runner_reply_encode(arena, &outcome);
}

static void seed_pool(Seeds *seeds) {
  static const DeviceInfo simulator = {.id = "sim:t4"}, gpu = {.id = "cuda:0", .measured = true};
  Arena *arena = seeds->arena;
  Error err;
  seeds_add(seeds,
            runner_config_encode(arena, &(RunnerConfig){.chip = "t4", .cupti = "libcupti.so"}));
  seeds_add(seeds, runner_ready_encode(arena, &(RunnerReady){.device = gpu, .gpu_count = 1}));
  seeds_add(seeds, problem_encode(arena, problem_load_bundled(arena, "sum", &err)));
  seeds_add(seeds, job_encode(arena, &(Job){.kernel = request.source, .rival = ""}, true));
  seeds_add(seeds, sample_outcome(arena, &simulator));
  seeds_add(seeds, sample_outcome(arena, &gpu));
  seeds_add(seeds,
            runner_reply_encode(
                arena, &(RunnerReply){true, .error = {ERROR_INPUT, .message = "a bad problem"}}));
}

static void seed_compiler(Seeds *seeds) {
  Arena *arena = seeds->arena;
  Binary binary = {.ptx = ".version 8.0", .cubin = str_of("ELF")};
  Entry entry = {.symbol = "_Z1fPf", .registers = 8};
  PUSH(arena, entry.params, (Param){PARAM_POINTER, 8, "float*"});
  PUSH(arena, binary.entries, entry);
  seeds_add(seeds, wire_write_request(arena, &request));
  seeds_add(seeds, wire_write_binary(arena, &binary));
  seeds_add(seeds, wire_write_finding(arena, &(Finding){VERDICT_MALFORMED, "kernel.cu:1: no"}));
  seeds_add_files(seeds, "tests/fuzz/seeds/messages/*");
}

static void seed(Seeds *seeds) {
  seed_pool(seeds);
  seed_compiler(seeds);
}

const Target fuzz_messages = {"messages", run, seed};
