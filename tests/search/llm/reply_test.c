#include <string.h>

#include "base/rng.h"
#include "search/llm/reply.h"
#include "tests/support/test.h"

#define LAUNCH "// @launch k<<<1, 32>>>(y)\n"
#define FUNCTION "__global__ void k(float *y) {\n  y[0] = 1;\n  y[1] = 2;\n}\n"
#define KERNEL LAUNCH FUNCTION
#define DRAFT LAUNCH "__global__ void k(float *draft) {}\n"
#define FENCED(code) "```cuda\n" code "```\n"
#define EDIT(search, replace) "<<<<<<< SEARCH\n" search "=======\n" replace ">>>>>>> REPLACE\n"

static const char *source_of(const char *text, const char *parent) {
  ReplyKernel kernel = reply_kernel(test_arena, text, false, parent);
  if (!kernel.source) FAIL_TEST("%s\nin:\n%s", kernel.failure, text);
  return kernel.source;
}

static const char *failure_of(const char *text, bool cut_off) {
  ReplyKernel kernel = reply_kernel(test_arena, text, cut_off, KERNEL);
  assert_null(kernel.source);
  return kernel.failure;
}

TEST(finds_the_kernel_wherever_models_put_it) {
  static const char *const replies[] = {
      "Here it is.\n" FENCED(KERNEL) "Enjoy.",
      "```\n" KERNEL "```",
      "~~~c++\n" KERNEL "~~~",
      "````cuda\n" KERNEL "````",
      "Here it is: ```cpp\n" KERNEL "```",
      "I use a ```cuda fence, as asked.\n" FENCED(KERNEL),
      "```cuda\n" LAUNCH "__global__ void k(float *y) {\n  y[0] = 1;\n  y[1] = 2;\n}```",
      "```cuda\n" KERNEL,
      "```text\na plan\n```\n" FENCED(KERNEL) "```sh\nnvcc k.cu\n```",
      FENCED(DRAFT) "Better:\n" FENCED(KERNEL),
      FENCED(KERNEL) "The key line:\n" FENCED("__global__ void k(float *y)\n"),
      FENCED(LAUNCH) "with\n" FENCED(FUNCTION),
      "<think>\n" FENCED(DRAFT) "</think>\n" FENCED(KERNEL),
      FENCED(KERNEL) "<think>\n" FENCED(DRAFT) "</think>",
      "unopened ```\n</think>\n" KERNEL,
      KERNEL,
      "Sure, here you are:\n\n" KERNEL "\nThis is faster.",
      "```cuda\r\n// @launch k<<<1, 32>>>(y)\r\n" FUNCTION "```\r\n",
      EDIT("  y[0] = 1;\n", "  y[0] = 7;\n") "In full:\n" FENCED(KERNEL),
  };
  for (size_t i = 0; i < COUNT(replies); i++) {
    assert_string_equal(source_of(replies[i], NULL), KERNEL);
    assert_string_equal(source_of(replies[i], DRAFT), KERNEL);
  }
}

TEST(half_a_kernel_goes_to_the_judge_who_knows_what_it_lacks) {
  assert_string_equal(source_of(FENCED(FUNCTION), NULL), FUNCTION);
  assert_string_equal(source_of(FENCED(LAUNCH "no code\n"), NULL), LAUNCH "no code\n");
}

TEST(says_when_there_is_no_kernel) {
  static const char *const replies[] = {"",
                                        "I cannot.",
                                        "```\n```",
                                        "Use @launch and __global__.",
                                        "```python\nprint(1)\n```",
                                        "<think>\n" FENCED(KERNEL)};
  for (size_t i = 0; i < COUNT(replies); i++)
    assert_contains(failure_of(replies[i], false), "holds no kernel");
}

TEST(a_reply_that_was_cut_off_counts_only_if_its_kernel_was_finished) {
  static const char *const replies[] = {"", "```cuda\n" KERNEL, KERNEL,
                                        FENCED(DRAFT) "```cuda\n" LAUNCH,
                                        EDIT("  y[0] = 1;\n", "  y[0] = 7;\n")};
  for (size_t i = 0; i < COUNT(replies); i++)
    assert_contains(failure_of(replies[i], true), "cut off");
  assert_string_equal(reply_kernel(test_arena, FENCED(KERNEL) "It wor", true, NULL).source, KERNEL);
}

TEST(applies_edits_whatever_their_whitespace) {
  static const char *const replies[] = {
      EDIT("  y[0] = 1;\n", "  y[0] = 7;\n"),
      FENCED(EDIT("\ty[0]=1;  \n\n", "  y[0] = 7;\n")),
      EDIT("y[0] = 1; y[1] = 2;\n", "  y[0] = 7;\n  y[1] = 2;\n"),
      EDIT("= 1\n", "= 7\n"),
      EDIT("y[0] = 1;\n", "  y[0] = 5;\n") "and then\n" EDIT("y[0] = 5;\n", "  y[0] = 7;\n"),
      "Now:\n" FENCED(KERNEL) FENCED(EDIT("y[0] = 1;\n", "  y[0] = 7;\n")),
      " <<<<<SEARCH\r\ny[0] = 1;\r\n=========\r\n  y[0] = 7;\r\n>>>>>> REPLACE",
  };
  for (size_t i = 0; i < COUNT(replies); i++)
    assert_string_equal(source_of(replies[i], KERNEL),
                        LAUNCH "__global__ void k(float *y) {\n  y[0] = 7;\n  y[1] = 2;\n}\n");
  assert_string_equal(source_of(EDIT("b;\n", ""), "a;\n b;\nc;"), "a;\nc;");
}

TEST(the_closest_fit_settles_which_place_is_meant) {
  assert_string_equal(source_of(EDIT("  f();\n", "g();\n"), "f();\n  f();\n"), "f();\ng();\n");
  assert_string_equal(source_of(EDIT("f();\n", "g();\n"), "x; f();\n f();\n"), "x; f();\ng();\n");
  assert_string_equal(source_of(EDIT("n = 1\n", "n = 2\n"), "min = 1, n = 16, n = 1;"),
                      "min = 1, n = 16, n = 2;");
}

TEST(an_edit_that_fails_says_why_and_gives_no_kernel) {
  static const char *const cases[][2] = {
      {EDIT("y[0] = 1;\n", "") EDIT("y[1] = 2;\ny[2] = 3;\n}\n", ""),
       "edit 2 matches nothing in the kernel; it departs from it at `y[2] = 3;`"},
      {EDIT("] =\n", "] +=\n"), "matches 2 places"},
      {EDIT("\n", "x\n"), "is empty"},
      {EDIT("  y[0] = 1;\n", "  y[0] = 1;\n"), "change nothing"},
      {"<<<<<<< SEARCH\ny[0] = 1;\n=======\nx\n" EDIT("y[1] = 2;\n", ""), "lacks its"},
      {FENCED(KERNEL) "<<<<<<< SEARCH\ny[0] = 1;\n=======\nx\n", "lacks its"},
  };
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_contains(failure_of(cases[i][0], false), cases[i][1]);
  assert_contains(reply_kernel(test_arena, EDIT("a\n", "b\n"), false, NULL).failure,
                  "no kernel to");
}

TEST(a_repetitive_kernel_is_not_searched_to_its_end) {
  char *parent = memset(NEW(test_arena, char, MIB + 1), ';', MIB);
  assert_contains(reply_kernel(test_arena, EDIT(";;\n", ""), false, parent).failure,
                  "1000 places or more");
}

TEST(gives_the_words_around_the_code) {
  const char *reply = "<think>hmm</think> Tile it.\n" FENCED(KERNEL) EDIT("a\n", "b\n") "Done.";
  assert_string_equal(reply_prose(test_arena, reply), "Tile it.\nDone.");
  assert_string_equal(reply_answer(test_arena, "No <think> tag here."), "No <think> tag here.");
}

TEST(any_jumble_gives_a_kernel_or_a_reason) {
  static const char *const pieces[] = {"```",       "```cuda\n", "\n",          "<<<<<<< SEARCH\n",
                                       "=======\n", "<think>",   "</think>",    ">>>>>>> REPLACE\n",
                                       LAUNCH,      FUNCTION,    "y[0] = 1;\n", "~~~",
                                       " ",         "}"};
  Rng rng = {1};
  for (int round = 0; round < 5000; round++) {
    Arena arena = {0};
    Buffer text = {.arena = &arena};
    for (int i = 0; i < round % 12; i++) buffer_puts(&text, pieces[rng_below(&rng, COUNT(pieces))]);
    ReplyKernel kernel = reply_kernel(&arena, buffer_text(&text), round % 5 == 0, KERNEL);
    assert_true(!kernel.source != !kernel.failure);
    arena_free(&arena);
  }
}
