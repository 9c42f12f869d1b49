// Takes each candidate to its verdict:
//
//   compile ─ seen before? ─ judge ─ a new best? ─ confirm ─ time the old best ─ review ─ verdict
//
// On a GPU, an elite that is no new best has its counters read just before its verdict.
// A kernel enters the archive only at the end, so the search never builds on one that luck let by.
#include "search/journal/streams.h"
#include "search/loop/run_parts.h"
#include "search/space.h"

// After so many failures of the judge itself, a candidate waits for the run to be resumed.
enum { MAX_ATTEMPTS = 2 };

typedef struct Check Check;
typedef void Continuation(Check *check, const Evaluation *evaluation);

struct Check {
  Errand errand;
  const Candidate *candidate;
  Continuation *then;      // of the job in flight, or NULL
  const char *fingerprint; // once it is compiled
  bool running;            // it has been sent to be judged: others of its fingerprint wait
  const Candidate *rival;
  Evaluation *unprofiled; // of an elite that waits for its counters
  int failures;
};

static Check *find_check(const Run *run, const Candidate *candidate) {
  Errand *errand = run->errands[ERRAND_CHECK];
  while (errand && ((Check *)errand)->candidate != candidate) errand = errand->next;
  return (Check *)errand;
}

static bool is_set_aside(const Check *check) {
  return check && check->failures >= MAX_ATTEMPTS;
}

static int count_waiting(const Run *run, bool starters_only) {
  const Memory *memory = run->history->memory;
  int count = 0;
  for (size_t i = 0; i < memory->unjudged.count; i++) {
    const Candidate *candidate = memory->unjudged.items[i];
    bool is_starter = !candidate_is_reply(candidate) && candidate->origin != ORIGIN_TUNE;
    count += (is_starter || !starters_only) && !is_set_aside(find_check(run, candidate));
  }
  return count;
}

int judge_waiting(const Run *run) {
  return count_waiting(run, false);
}

int judge_waiting_starters(const Run *run) {
  return count_waiting(run, true);
}

bool judge_has_contender(const Run *run) {
  for (const Errand *errand = run->errands[ERRAND_CHECK]; errand; errand = errand->next) {
    const Check *check = (const Check *)errand;
    if (check->candidate->stage != STAGE_NEW && !check->unprofiled && !is_set_aside(check))
      return true;
  }
  return false;
}

static void on_result(Waiter *waiter, const JobResult *result) {
  Check *check = (Check *)waiter;
  Run *run = check->errand.run;
  Continuation *then = check->then;
  check->then = NULL;
  if (run_job_done(run, result)) {
    then(check, &result->evaluation);
  } else if (check->unprofiled) {
    then(check, check->unprofiled); // counters are a bonus
  } else if ((check->failures += result->given_up ? MAX_ATTEMPTS : 1) >= MAX_ATTEMPTS &&
             !run->failed) {
    run->set_aside = result->error;
    run_notice(run, "candidate %d has no verdict until the run is resumed: %s",
               check->candidate->id, result->error.message);
  }
}

static Check *check_of(Run *run, const Candidate *candidate) {
  Check *check = find_check(run, candidate);
  if (!check)
    check = errand_begin(run, ERRAND_CHECK, sizeof *check, (Waiter){.on_result = on_result});
  check->candidate = candidate;
  return check;
}

// Each of these two has failed the run if it returns nothing.
static const char *load_source(Check *check, const Candidate *candidate) {
  Run *run = check->errand.run;
  Error err;
  const char *source = history_source(&check->errand.arena, run->history, candidate, &err);
  if (!source) run_fail(run, &err);
  return source;
}

static Evaluation *load_evaluation(Check *check, const Candidate *candidate) {
  Run *run = check->errand.run;
  Evaluation *evaluation = NEW(&check->errand.arena, Evaluation, 1);
  Error err;
  if (history_evaluation(evaluation, &check->errand.arena, run->history, candidate, &err))
    return evaluation;
  run_fail(run, &err);
  return NULL;
}

static void submit(Check *check, JobKind kind, const Candidate *kernel, Continuation *then) {
  Run *run = check->errand.run;
  const char *source = run_has_free_runner(run) ? load_source(check, kernel) : NULL;
  if (!source) return;
  bool fresh = check->candidate->stage != STAGE_NEW && !check->unprofiled;
  uint64_t seed = fresh ? seed_for(run->history->seed, SEED_CONFIRM, check->candidate->id)
                        : seed_for(run->history->seed, SEED_JUDGE, 0);
  // The old best is timed in turn with the contender.
  const char *rival = kernel == check->candidate ? NULL : load_source(check, check->candidate);
  check->then = then;
  check->running |= kind == JOB_JUDGE;
  Job job = {kind, .kernel.text = source, .seed = seed, .profile = fresh || check->unprofiled,
             .rival = rival};
  run_submit(&check->errand, job, kernel, fresh);
}

static bool is_tunable(Check *check) {
  Run *run = check->errand.run;
  const Candidate *candidate = check->candidate;
  if (candidate->origin == ORIGIN_TUNE || !config_uses(&run->config, MECHANISM_TUNING))
    return false;
  const char *source = load_source(check, candidate);
  Error err;
  const Kernel *kernel =
      source ? kernel_parse(&check->errand.arena, (Source){"", source}, run->problem, &err) : NULL;
  return kernel && space_size(kernel) > 1;
}

// Ends the check.
static void give_verdict(Check *check, const Evaluation *evaluation, const Candidate *same_as) {
  Run *run = check->errand.run;
  const Candidate *candidate = check->candidate;
  bool ok = evaluation->verdict == VERDICT_OK;
  bool is_first = !run->history->best;
  bool tunable = ok && !same_as && is_tunable(check);
  journal_verdict(run->history, candidate, evaluation, same_as, tunable);
  if (is_first && !history_has_baseline(run->history))
    run_notice(run,
               "the baseline has no time on this device, so there is no speedup%s: kernels "
               "are ranked by their share of the speed of light",
               run->config.target_speedup > 0 ? " for --target-speedup to reach" : "");
  else if (!ok && candidates_contain(&run->history->memory->starters, candidate))
    run_notice(run, "%s is rejected as %s: %s", candidate->author,
               verdict_name(evaluation->verdict), evaluation->message);
  errand_end(&check->errand);
}

static void note_missing_counters(Run *run, const Evaluation *evaluation) {
  if (!evaluation->no_profile || run->told_no_profile) return;
  run->told_no_profile = true;
  run_notice(run, "using the simulator's counters, not the GPU's: %s", evaluation->no_profile);
}

static void on_profiled(Check *check, const Evaluation *profiled) {
  Evaluation *evaluation = check->unprofiled;
  note_missing_counters(check->errand.run, profiled);
  for (size_t i = 0; i < MIN(evaluation->workloads.count, profiled->workloads.count); i++)
    evaluation->workloads.items[i].profile = profiled->workloads.items[i].profile;
  give_verdict(check, evaluation, NULL);
}

static bool wants_counters(const Check *check, const Evaluation *evaluation) {
  const Run *run = check->errand.run;
  Outcome outcome = outcome_of(evaluation);
  return evaluation->measured && !run->told_no_profile && !run->config.samples &&
         check->candidate->stage < STAGE_CONFIRMED &&
         outcome_beats(&outcome, run->history->archive.elites[cell_index(outcome.cell)]);
}

// What has more to wait for goes into the journal first, or a stop would have it judged again.
static void on_judged(Check *check, const Evaluation *evaluation) {
  History *history = check->errand.run->history;
  Outcome outcome = outcome_of(evaluation);
  if (memory_contends(&check->rival, history, check->candidate, &outcome) ||
      wants_counters(check, evaluation))
    journal_stage(history, check->candidate, STAGE_CONTENDER, evaluation);
  else
    give_verdict(check, evaluation, NULL);
}

void judge_take(Run *run, const Candidate *candidate, const Evaluation *evaluation) {
  on_judged(check_of(run, candidate), evaluation);
}

static void on_compiled(Check *check, const Evaluation *evaluation) {
  if (evaluation->verdict == VERDICT_OK)
    check->fingerprint = text_copy(&check->errand.arena, evaluation->fingerprint);
  else
    give_verdict(check, evaluation, NULL);
}

static void repeat_verdict(Check *check, const Candidate *twin) {
  Evaluation *evaluation = load_evaluation(check, twin);
  if (!evaluation) return;
  evaluation->kernel = KERNEL_NAME;
  give_verdict(check, evaluation, twin);
}

static bool twin_is_running(const Check *check) {
  for (Errand *errand = check->errand.run->errands[ERRAND_CHECK]; errand; errand = errand->next) {
    const Check *other = (Check *)errand;
    if (other != check && other->running && other->fingerprint && !is_set_aside(other) &&
        text_equal(other->fingerprint, check->fingerprint))
      return true;
  }
  return false;
}

static void advance_new(Check *check) {
  Run *run = check->errand.run;
  const Candidate *candidate = check->candidate;
  if (!*candidate->texts.source.hex) {
    Evaluation evaluation = evaluation_begin(KERNEL_NAME, &run->history->device);
    evaluation.verdict = VERDICT_MALFORMED;
    evaluation.message = candidate->reason;
    give_verdict(check, &evaluation, NULL);
  } else if (!candidate_is_reply(candidate) || !config_uses(&run->config, MECHANISM_DEDUPE)) {
    submit(check, JOB_JUDGE, candidate, on_judged);
  } else if (!check->fingerprint) {
    submit(check, JOB_COMPILE, candidate, on_compiled);
  } else {
    const Candidate *twin = seen_find(&run->history->memory->seen, check->fingerprint);
    if (twin)
      repeat_verdict(check, twin);
    else if (!twin_is_running(check))
      submit(check, JOB_JUDGE, candidate, on_judged);
  }
}

// A measured time is replaced, since the first was picked for being low. A modelled one stays, so
// that all are from the same sampled blocks.
static void on_confirmed(Check *check, const Evaluation *evaluation) {
  History *history = check->errand.run->history;
  if (evaluation->verdict != VERDICT_OK) {
    give_verdict(check, evaluation, NULL);
    return;
  }
  note_missing_counters(check->errand.run, evaluation);
  if (!history->device.measured) evaluation = load_evaluation(check, check->candidate);
  if (evaluation) journal_stage(history, check->candidate, STAGE_CONFIRMED, evaluation);
}

static void on_retimed(Check *check, const Evaluation *evaluation) {
  Run *run = check->errand.run;
  Evaluation *contender = load_evaluation(check, check->candidate);
  if (contender && evaluation_take_rival_times(contender, evaluation))
    journal_stage(run->history, check->candidate, STAGE_CONFIRMED, contender);
  journal_retime(run->history, check->rival, evaluation, check->candidate);
  if (evaluation->verdict != VERDICT_OK)
    run_notice(run, "candidate %d passed before, but is now rejected as %s: %s", check->rival->id,
               verdict_name(evaluation->verdict), evaluation->message);
}

static void settle(Check *check) {
  Arena *arena = &check->errand.arena;
  const Candidate *candidate = check->candidate;
  Evaluation *evaluation = load_evaluation(check, candidate);
  if (!evaluation) return;
  if (candidate->vetoed)
    PUSH(arena, evaluation->warnings,
         text_format(arena, "the reviewing model objects: %s", candidate->reason));
  if (wants_counters(check, evaluation))
    check->unprofiled = evaluation;
  else
    give_verdict(check, evaluation, NULL);
}

// Contenders go one at a time and the fastest first, which often spares the others. So they also
// wait for the rest of the seeds, unless there is no best kernel at all.
static bool must_wait(const Check *check) {
  const Run *run = check->errand.run;
  for (Errand *errand = run->errands[ERRAND_CHECK]; errand; errand = errand->next) {
    const Check *other = (Check *)errand;
    const Candidate *peer = other->candidate;
    if (other == check || is_set_aside(other) || other->unprofiled) continue;
    if (peer->stage == STAGE_NEW
            ? run->history->best && !candidate_is_reply(peer)
            : peer->stage > STAGE_CONTENDER || other->then ||
                  candidate_fitness(peer) > candidate_fitness(check->candidate))
      return true;
  }
  return false;
}

static void advance_contender(Check *check) {
  Run *run = check->errand.run;
  const Candidate *candidate = check->candidate;
  bool contends = memory_contends(&check->rival, run->history, candidate, &candidate->outcome);
  if (candidate->stage == STAGE_CONTENDER && contends) {
    if (!must_wait(check)) submit(check, JOB_JUDGE, candidate, on_confirmed);
  } else if (candidate->stage == STAGE_CONFIRMED && run->history->device.measured && check->rival) {
    submit(check, JOB_JUDGE, check->rival, on_retimed);
  } else if (!contends || !ask_for_review(run, candidate)) {
    settle(check);
  }
}

static bool is_idle(const Check *check) {
  const Run *run = check->errand.run;
  return !check->then && !is_set_aside(check) && (!run->failed || run->draining);
}

static void advance_checks(Run *run, bool contenders) {
  for (Errand *errand = run->errands[ERRAND_CHECK], *next; errand; errand = next) {
    next = errand->next;
    Check *check = (Check *)errand;
    if (is_idle(check) && !check->unprofiled &&
        contenders == (check->candidate->stage != STAGE_NEW))
      (contenders ? advance_contender : advance_new)(check);
  }
}

static void read_counters(Run *run) {
  for (Errand *errand = run->errands[ERRAND_CHECK]; errand; errand = errand->next) {
    Check *check = (Check *)errand;
    if (check->unprofiled && is_idle(check))
      submit(check, JOB_ESTIMATE, check->candidate, on_profiled);
  }
}

void judge_advance(Run *run) {
  const Candidates *unjudged = &run->history->memory->unjudged;
  for (size_t i = 0; i < unjudged->count; i++) check_of(run, unjudged->items[i]);
  advance_checks(run, true);
  read_counters(run);
  advance_checks(run, false);
}
