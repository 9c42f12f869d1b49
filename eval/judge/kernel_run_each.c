// A trial's work on several rounds: each gets a trial of its own, and those are put together.
#include "eval/judge/kernel_run.h"
#include "eval/judge/thread_pool.h"

typedef struct {
  Arena arena;
  Finding finding;
  Texts warnings;
  Attachments dump;
} Share;

typedef struct {
  const KernelRun *whole;
  Share *shares;
  TrialWork *work;
  void *context;
} Division;

static bool run_share(Oracle *oracle, size_t index, void *context, Error *err) {
  const Division *division = context;
  Share *share = &division->shares[index];
  KernelRun trial = *division->whole;
  trial.arena = &share->arena;
  trial.oracle = oracle;
  trial.finding = &share->finding;
  trial.warnings = &share->warnings;
  trial.dump = trial.dump ? &share->dump : NULL;
  trial.runs += index;
  bool ok = division->work(&trial, index, division->context, err);
  if (!ok) share->finding.verdict = VERDICT_OK;
  return ok && kernel_run_is_open(&trial);
}

bool kernel_run_each(KernelRun *trial, TestCases test_cases, TrialWork *work, void *context,
                     Error *err) {
  bool divided = crew_can_serve(trial->oracle);
  for (size_t i = 0; !divided && i < test_cases.count && kernel_run_is_open(trial); i++)
    if (!work(trial, i, context, err)) return false;
  if (!divided || !kernel_run_is_open(trial)) return true;

  Share *shares = NEW(trial->arena, Share, test_cases.count);
  size_t end = thread_pool_run(trial->oracle, test_cases, run_share,
                               &(Division){trial, shares, work, context}, err);
  trial->runs += test_cases.count;
  for (size_t i = 0; i < test_cases.count; i++) {
    arena_adopt(trial->arena, &shares[i].arena);
    for (size_t j = 0; i < end && j < shares[i].warnings.count; j++)
      PUSH(trial->arena, *trial->warnings, shares[i].warnings.items[j]);
  }
  if (end == test_cases.count) return true;
  *trial->finding = shares[end].finding;
  if (trial->dump) *trial->dump = shares[end].dump;
  return !kernel_run_is_open(trial);
}
