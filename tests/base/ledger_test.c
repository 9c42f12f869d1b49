#include "base/file.h"
#include "base/ledger.h"
#include "tests/support/test.h"

static const char *write_keeping(const char *path, const char *content) {
  const char *kept;
  assert_ok(ledger_write_keeping(&kept, test_arena, path, str_of(content), &test_error));
  assert_string_equal(test_read(path), content);
  return kept;
}

TEST(only_an_untouched_file_of_ours_is_replaced_without_a_copy) {
  const char *folder = test_folder(), *path = test_write(folder, "best.cu", "mine");
  const char *first = write_keeping(path, "one");
  assert_string_equal(path_name(first), "best.edited.cu");
  assert_null(write_keeping(path, "two"));
  assert_null(write_keeping(path, "three"));
  test_write(folder, "best.cu", "edited");
  assert_string_equal(test_read(write_keeping(path, "four")), "edited");
  assert_string_equal(test_read(first), "mine");
}

TEST(a_ledger_vouches_for_each_name_apart) {
  const char *folder = test_folder();
  assert_ok(ledger_write(folder, "in/a", str_of("one"), &test_error));
  test_write(folder, "a", "one");
  assert_true(ledger_may_replace(folder, "in/a", str_of("two")));
  assert_false(ledger_may_replace(folder, "a", str_of("two")));
  assert_false(ledger_may_replace(folder, "in", str_of("two")));
}
