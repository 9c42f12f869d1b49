#include "search/operators/notes.h"

#include "search/select/plans.h"
#include "tests/support/test.h"

TEST(labels_may_be_dressed_in_markdown) {
  const char *forms[] = {"Plan: tile it", "**Plan:** tile it\r\n", "## PLAN: tile it",
                         "- *plan*: tile it  ", "`Plan: tile it`"};
  for (size_t i = 0; i < COUNT(forms); i++)
    assert_string_equal(notes_read(test_arena, forms[i]).plans.stated, "tile it");
}

TEST(code_reasoning_and_prose_hold_no_labels) {
  Notes notes = notes_read(test_arena, "<think>\nPlan: no\n</think>\nPlanning: no\nMy plan: no\n"
                                       "Plan:\n```cuda\nnext: x++;\n```\n");
  assert_null(notes.plans.stated);
  assert_int_equal(notes.plans.next.count, 0);
}

TEST(ideas_are_few_and_short) {
  Notes notes =
      notes_read(test_arena, text_format(test_arena, "Next: a\nNext: %02000d\nNext: c\n", 0));
  assert_int_equal(notes.plans.next.count, MAX_NEXT_IDEAS);
  assert_in_range(str_of(notes.plans.next.items[1]).size, PLAN_MAX_BYTES, PLAN_MAX_BYTES + 3);
}

TEST(a_list_of_plans_to_drop_ends_where_prose_begins) {
  Notes notes = notes_read(test_arena, "Drop: 4, #7 and 99999999999, 9 (16 bytes did not help)");
  assert_int_equal(notes.plans.drop.count, 3);
  assert_memory_equal(notes.plans.drop.items, ((int[]){4, 7, 9}), 3 * sizeof(int));
  assert_int_equal(notes_read(test_arena, "Drop: #4, #7, and #9").plans.drop.count, 3);
}

TEST(guidance_must_be_closed) {
  assert_string_equal(notes_read(test_arena, "<guidance>\n## A\nb\n</guidance>").guidance,
                      "## A\nb");
  assert_null(notes_read(test_arena, "<guidance>\n## A\ncut o").guidance);
}

TEST(a_reviewers_last_word_counts) {
  assert_string_equal(notes_read(test_arena, "Reject: odd rows").objection, "odd rows");
  assert_null(
      notes_read(test_arena, "Reject: odd rows?\nNo, line 9 has them.\n**Accept**").objection);
}
