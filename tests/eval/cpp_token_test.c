#include "eval/cpp_token.h"

#include "tests/support/test.h"

// Each token but the spaces, as a letter for its kind and its text.
static const char *tokens_of(const char *text) {
  Texts all = {0};
  for (CppToken token; (token = cpp_next_token(&text)).kind != CPP_END;)
    if (token.kind != CPP_SPACE)
      PUSH(test_arena, all,
           text_format(test_arena, "%c:%.*s", "  cbwnls"[token.kind], STR_ARG(token.text)));
  return texts_join(test_arena, all, "|");
}

TEST(a_comment_starts_only_outside_literals) {
  assert_string_equal(tokens_of("\"/*\\\"\" '\"' x /* \" */"),
                      "l:\"/*\\\"\"|l:'\"'|w:x|b:/* \" */");
  assert_string_equal(tokens_of("R\"x(\n)\" /* )x\" é"), "l:R\"x(\n)\" /* )x\"|w:é");
  assert_string_equal(tokens_of("1'000.5f /* 2'0 */"), "n:1'000.5f|b:/* 2'0 */");
}

TEST(a_backslash_continues_a_line_comment) {
  assert_string_equal(tokens_of("// a \\\nb\nc"), "c:// a \\\nb|w:c");
}

TEST(what_is_left_open_ends) {
  assert_string_equal(tokens_of("don't\n/*/"), "w:don|s:'|w:t|b:/*/");
  assert_string_equal(tokens_of("R\"(a"), "l:R\"(a");
}
