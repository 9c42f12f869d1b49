#include "search/store/diff.h"

#include "tests/support/test.h"

static const char *changes(const char *before, const char *after) {
  Diff diff = diff_lines(test_arena, before, after);
  Buffer out = {.arena = test_arena};
  for (size_t i = 0; i < diff.count; i++)
    buffer_printf(&out, "%c%.*s", " -+ "[diff.items[i].change], STR_ARG(diff.items[i].text));
  return buffer_text(&out);
}

TEST(keeps_what_both_texts_have) {
  assert_string_equal(changes("a\nb\n\nc\nd", "a\n\nc\nx\nd"), " a-b  c+x d");
  assert_string_equal(changes("", "a\n"), "+a");
  assert_string_equal(changes("a\n", "a\n"), "");
}

TEST(leaves_three_lines_around_a_change) {
  assert_string_equal(changes("a\n1\n2\n3\n4\n5\n6\n7\nb\n", "1\n2\n3\n4\n5\n6\n7\n"),
                      "-a 1 2 3 … 5 6 7-b");
}
