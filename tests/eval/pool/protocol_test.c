#include "eval/pool/protocol.h"

#include "tests/support/test.h"

static Str outcome_with(const char *dump_name) {
  RunnerReply outcome = {.evaluation = evaluation_begin("k.cu", &(DeviceInfo){.id = "sim:t4"})};
  outcome.evaluation.device = "sim:t4";
  outcome.evaluation.verdict = VERDICT_WRONG;
  PUSH(test_arena, outcome.dump, (Attachment){dump_name, {"a\0b", 3}});
  return runner_reply_encode(test_arena, &outcome);
}

TEST(an_outcome_carries_binary_attachments) {
  RunnerReply outcome;
  assert_ok(runner_reply_decode(&outcome, test_arena, outcome_with("y.got.npy"), &test_error));
  assert_int_equal(outcome.evaluation.verdict, VERDICT_WRONG);
  assert_true(str_equal(outcome.dump.items[0].bytes, (Str){"a\0b", 3}));
}

TEST(a_runner_cannot_name_a_file_outside_the_dump) {
  const char *names[] = {"../y.npy", "/tmp/y.npy", ".y.npy", "y.sh"};
  RunnerReply outcome;
  for (size_t i = 0; i < COUNT(names); i++)
    assert_fails(runner_reply_decode(&outcome, test_arena, outcome_with(names[i]), &test_error),
                 "makes no sense");
}

TEST(an_outcome_cut_anywhere_is_a_failure_of_the_tool) {
  Str whole = outcome_with("y.npy");
  for (size_t size = 0; size < whole.size; size++) {
    RunnerReply outcome;
    assert_false(runner_reply_decode(
        &outcome, test_arena, (Str){arena_copy(test_arena, whole.data, size), size}, &test_error));
    assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
  }
}
