#include "eval/pool/encoded_problem.h"

#include "eval/pool/protocol.h"

static void remove_encoded(EncodedProblem **link) {
  Arena arena = (*link)->arena;
  *link = (*link)->next;
  arena_free(&arena);
}

EncodedProblem *encoded_problem_hold(EncodedProblems *problems, const Problem *problem) {
  Arena arena = {0};
  const char *key = text_format(&arena, "%s %s", problem->digest.hex, problem->folder);
  EncodedProblem *found = NULL;
  for (EncodedProblem **link = &problems->first, *encoded; (encoded = *link);) {
    if (text_equal(encoded->key, key)) found = encoded;
    if (encoded == found || encoded->holders)
      link = &encoded->next;
    else
      remove_encoded(link);
  }
  if (found) {
    arena_free(&arena);
  } else {
    Str message = problem_encode(&arena, problem);
    found = NEW(&arena, EncodedProblem, 1);
    *found = (EncodedProblem){.arena = arena,
                              .next = problems->first,
                              .key = key,
                              .serial = ++problems->serials,
                              .message = message,
                              .workloads = problem->workloads.count};
    problems->first = found;
  }
  found->holders++;
  return found;
}

void encoded_problem_release(EncodedProblem *encoded) {
  encoded->holders--;
}

void encoded_problems_free(EncodedProblems *problems) {
  while (problems->first) remove_encoded(&problems->first);
}

bool encoded_problem_fits(const EncodedProblem *encoded, JobKind kind,
                          const Evaluation *evaluation) {
  bool timed = evaluation->verdict == VERDICT_OK && kind != JOB_COMPILE;
  return evaluation->workloads.count == (timed ? encoded->workloads : 0);
}
