#include <string.h>

#include "base/hash.h"
#include "base/source.h"
#include "base/unicode.h"
#include "tests/support/test.h"

#define DECODED(bytes)                                                                             \
  unicode_decode(test_arena, "k.cu", (Str){bytes, sizeof(bytes) - 1}, &test_error)

TEST(decodes_files_as_editors_save_them) {
  assert_string_equal(DECODED("\xEF\xBB\xBFx\r\ny\rz\n"), "x\ny\nz\n");
  assert_string_equal(DECODED("\xFF\xFEx\0\xE9\0\r\0\n\0\x3D\xD8\x00\xDE"), "xé\n😀");
  assert_string_equal(DECODED("\xFE\xFF\0x\0\xE9"), "xé");
  assert_fails(DECODED("x\0y\0"), "k.cu holds a NUL, so it is likely UTF-16");
  assert_string_equal(DECODED("caf\xE9 \xC0\x80 x"), "caf? ?? x");
  assert_string_equal(DECODED("\xFF\xFE"), "");
  assert_string_equal(DECODED(""), "");
}

TEST(text_cannot_drive_a_terminal) {
  assert_string_equal(unicode_printable(test_arena, "a\x1b[2J\r\xC2\x9B\té\n"), "a?[2J??\té\n");
}

TEST(truncates_between_characters) {
  assert_string_equal(unicode_truncate(test_arena, "aéb", 2), "a…");
  assert_string_equal(unicode_truncate(test_arena, "aéb", 4), "aéb");
}

TEST(the_caret_allows_for_tabs_and_wide_bytes) {
  Source source = {"k.cu", "one\n\té x\nthree"};
  source_error(&test_error, source, source.text + 8, "bad %d", 7);
  assert_string_equal(test_error.message, "k.cu:2: bad 7\n  \té x\n  \t  ^");
}

TEST(suggests_only_close_words) {
  const char *axes[] = {"rows", "cols", "n"};
  assert_string_equal(did_you_mean(test_arena, str_of("col"), axes, 3), " (did you mean `cols`?)");
  assert_contains(did_you_mean(test_arena, str_of("rwos"), axes, 3), "rows");
  assert_contains(did_you_mean(test_arena, str_of("N"), axes, 3), "`n`");
  assert_string_equal(did_you_mean(test_arena, str_of("batch"), axes, 3), "");
}

static Digest hash_pair(const char *a, const char *b) {
  Hasher hasher = hash_begin();
  hash_add(&hasher, str_of(a));
  hash_add(&hasher, str_of(b));
  return hash_end(&hasher);
}

TEST(a_hash_knows_where_its_fields_end) {
  Digest first = hash_pair("ab", "c"), again = hash_pair("ab", "c"), other = hash_pair("a", "bc");
  assert_string_equal(first.hex, again.hex);
  assert_string_not_equal(first.hex, other.hex);
}

TEST(a_list_of_texts_keeps_each_once) {
  Texts texts = {0};
  assert_string_equal(texts_join(test_arena, texts, ", "), "");
  texts_add_once(&texts, test_arena, "a");
  texts_add_once(&texts, test_arena, "b");
  texts_add_once(&texts, test_arena, "a");
  assert_string_equal(texts_join(test_arena, texts, ", "), "a, b");
}

TEST(formats_a_text_of_any_length) {
  for (int size = 0; size < 600; size++)
    assert_int_equal(strlen(text_format(test_arena, "%*s", size, "")), size);
}
