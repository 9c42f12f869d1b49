// kernelite-runner: opens one device and judges the jobs that the pool sends. It starts inside the
// sandbox, with its channel to the pool and its connections to the compiler and Python already
// open.
#include <math.h>
#include <unistd.h>

#include "base/channel.h"
#include "eval/device/cuda/cuda_device.h"
#include "eval/device/sim/sim.h"
#include "eval/judge/judge.h"
#include "eval/pool/protocol.h"
#include "sandbox/sandbox.h"

enum { POOL = SANDBOX_FIRST_FD, COMPILER, PYTHON };

typedef struct {
  JudgeConfig config;
  Judge *judge;
  Arena problem_arena;
  const Problem *problem; // the last that was sent
} RunnerState;

static bool receive(Str *out, Arena *arena, Error *err) {
  return channel_receive(out, arena, POOL, MESSAGE_LIMIT, INFINITY, err);
}

// If the pool has gone, the job's outcome will fail to be sent too.
static void send_progress(UNUSED void *context, const char *step, double done) {
  Arena arena = {0};
  Error ignored;
  channel_send(POOL, progress_encode(&arena, (JobProgress){step, done}), INFINITY, &ignored);
  arena_free(&arena);
}

static bool open_gpu(JudgeConfig *config, Welcome *welcome, const Greeting *greeting, Error *err) {
  if (!cuda_count(&welcome->gpu_count, err)) return false;
  welcome->no_gpu = welcome->gpu_count == 0;
  if (welcome->no_gpu) return false;
  config->device =
      cuda_open(&(CudaConfig){greeting->ordinal, COMPILER, greeting->cupti, greeting->cublas,
                              greeting->clock_mhz, greeting->bandwidth},
                err);
  if (!config->device) return false;
  config->device->has_guest = greeting->has_guest;
  welcome->uuid = cuda_uuid(config->device);
  config->simulator = sim_open_like(&config->device->info.chip);
  return config->simulator != NULL;
}

static bool open_devices(RunnerState *server, Arena *arena, Error *err) {
  Str message;
  Greeting greeting;
  if (!receive(&message, arena, err) || !greeting_decode(&greeting, arena, message, err))
    return false;
  JudgeConfig *config = &server->config;
  *config = (JudgeConfig){.no_screen = greeting.no_screen,
                          .warm_cache = greeting.warm_cache,
                          .compiler = COMPILER,
                          .python = PYTHON,
                          .progress = send_progress};
  Welcome welcome = {0};
  if (greeting.on_gpu) {
    welcome.failed = !open_gpu(config, &welcome, &greeting, &welcome.error);
  } else {
    config->device = sim_open(greeting.chip, &welcome.error);
    welcome.failed = !config->device;
  }
  if (!welcome.failed) welcome.device = config->device->info;
  return channel_send(POOL, welcome_encode(arena, &welcome), INFINITY, err) && !welcome.failed;
}

static bool receive_job(Job *out, RunnerState *server, Arena *arena, Error *err) {
  Str message;
  bool new_problem;
  if (!receive(&message, arena, err) || !job_decode(out, &new_problem, arena, message, err))
    return false;
  if (new_problem) {
    arena_free(&server->problem_arena);
    if (!receive(&message, arena, err)) return false;
    server->problem = problem_decode(&server->problem_arena, message, err);
  }
  out->problem = server->problem;
  return out->problem != NULL;
}

// False when it is time to end.
static bool serve_job(RunnerState *server, Arena *arena) {
  Job job;
  JobOutcome outcome = {0};
  outcome.failed =
      !receive_job(&job, server, arena, &outcome.error) ||
      !judge_job(&outcome.evaluation, &outcome.dump, arena, server->judge, &job, &outcome.error);
  outcome.retiring =
      server->config.device->lost || (outcome.failed && outcome.error.kind != ERROR_INPUT);
  return channel_send(POOL, outcome_encode(arena, &outcome), INFINITY, &outcome.error) &&
         !outcome.retiring;
}

int main(void) {
  RunnerState server = {0};
  Arena arena = {0};
  Error err;
  if (!open_devices(&server, &arena, &err)) _exit(ERROR_ENVIRONMENT);
  server.judge = judge_open(&server.config);
  do arena_free(&arena);
  while (serve_job(&server, &arena));
  // NVIDIA's exit handlers may wait for a kernel that never ends.
  _exit(0);
}
