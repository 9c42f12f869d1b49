// protocol.h: the messages between the pool and a runner. Each is JSON, then a NUL, then the bytes
// of any attachments.
//
//   pool: RunnerConfig   runner: RunnerReady
//   pool: Job         runner: JobProgress, any number of times; then RunnerReply
//   … for as long as both live
//
// The decoders copy into the arena, and trust nothing.
#pragma once

#include "base/json.h"
#include "eval/judge/job.h"

// An envelope is a message that carries bytes: a head of JSON, a NUL, and the body, which is to be
// appended to this. A message has a NUL after it too, so its head is a text at `message.data`.
Buffer envelope_begin(Arena *arena, const cJSON *head);

Str envelope_body(Str message);

// Moves as many bytes as `size` says from `rest` into `piece`. False if that is no number of bytes,
// or more than there are.
bool envelope_take(Str *piece, Str *rest, const cJSON *size);

#define MESSAGE_LIMIT (2 * GIB)

typedef struct {
  bool on_gpu;
  int ordinal;       // of the GPU
  const char *chip;  // of the simulator; NULL for its default
  const char *cupti; // the toolkit's, or NULL
  bool no_screen, warm_cache;
  const char *libraries; // as in a CudaConfig
  int clock_mhz;         // these two are as in a CudaConfig
  double bandwidth;
  bool has_idle_python; // as in a Device
} RunnerConfig;

Str runner_config_encode(Arena *arena, const RunnerConfig *runner_config);
bool runner_config_decode(RunnerConfig *out, Arena *arena, Str message, Error *err);

typedef struct {
  bool failed, no_gpu; // the second is one reason for the first
  Error error;
  DeviceInfo device;
  int gpu_count;
  const char *uuid; // of the GPU, as nvidia-smi names it
} RunnerReady;

Str runner_ready_encode(Arena *arena, const RunnerReady *ready);
bool runner_ready_decode(RunnerReady *out, Arena *arena, Str message, Error *err);

// A problem may be large, and many jobs share it: it is a message of its own, sent after a job
// whose problem is not the last one's.
Str problem_encode(Arena *arena, const Problem *problem);
const Problem *problem_decode(Arena *arena, Str message, Error *err);

// Without its problem. `new_problem` says that one follows.
Str job_encode(Arena *arena, const Job *job, bool new_problem);
bool job_decode(Job *out, bool *new_problem, Arena *arena, Str message, Error *err);

typedef struct {
  const char *step;
  double done; // from 0 to 1
} JobProgress;

Str progress_encode(Arena *arena, JobProgress progress);
// False for any other message.
bool progress_decode(JobProgress *out, Arena *arena, Str message);

typedef struct {
  bool failed;
  Error error;
  Evaluation evaluation;
  Attachments dump;
  bool must_restart; // the runner's device is lost or the judge failed, so it exits
} RunnerReply;

Str runner_reply_encode(Arena *arena, const RunnerReply *outcome);
bool runner_reply_decode(RunnerReply *out, Arena *arena, Str message, Error *err);

// A problem as it is sent, encoded once for all the jobs that are about it.
typedef struct EncodedProblem {
  Arena arena;
  struct EncodedProblem *next;
  const char *key; // the same for two problems that a runner need not tell apart
  uint64_t serial;
  Str message;
  size_t workloads, holders;
  void *label; // for the pool's own use; it may live in the encoded problem's arena
} EncodedProblem;

// A zeroed one is empty.
typedef struct {
  EncodedProblem *first;
  uint64_t serials;
} EncodedProblems;

// The encoded problem lasts until it is released, and then until another problem is held.
EncodedProblem *encoded_problem_hold(EncodedProblems *problems, const Problem *problem);
void encoded_problem_release(EncodedProblem *encoded);

void encoded_problems_free(EncodedProblems *problems);

// Whether the evaluation has the workloads that such a job about this problem gives.
bool encoded_problem_fits(const EncodedProblem *encoded, JobKind kind,
                          const Evaluation *evaluation);
