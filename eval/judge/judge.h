// judge.h: says whether a kernel is right, how fast it is and of what kind. docs/judge.md says what
// that is worth. It runs in the runner, never in the main process.
#pragma once

#include "eval/judge/job.h"
#include "eval/judge/judge_config.h"

typedef struct Judge Judge;

Judge *judge_open(const JudgeConfig *config);
void judge_close(Judge *judge);

// False means that the tool or the problem failed; a bad kernel is a verdict in `out`. Both results
// live in the arena, and borrow from the job and the device.
bool judge_job(Evaluation *out, Attachments *dump, Arena *arena, Judge *judge, const Job *job,
               Error *err);
