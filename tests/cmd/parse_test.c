#include <string.h>

#include "cmd/cli/search_setup.h"
#include "cmd/commands.h"
#include "tests/cmd/program.h"

static CommonArgs args;
static const SearchArgs *search;

static bool parse(const char *name, const char *const *words) {
  const Command *command = command_find(test_arena, name, &test_error);
  Invocation invocation = {.arena = test_arena};
  bool ok = command && command_parse(&invocation, command, (char *const *)words, &test_error);
  args = invocation.args;
  search = invocation.own;
  return ok;
}

#define OPTIMIZE(...) parse("optimize", WORDS("softmax", __VA_ARGS__))

TEST(a_value_follows_a_space_or_an_equals_sign) {
  assert_ok(OPTIMIZE("--budget", "12", "--prompts=a=b", "--hint=--fast", "--hint", "-O3"));
  assert_int_equal(search->config.budget, 12);
  assert_string_equal(search->config.prompts, "a=b");
  assert_string_equal(texts_join(test_arena, search->config.hints, "|"), "--fast|-O3");
  assert_true(args_given(&args, "budget"));
  assert_false(args_given(&args, "seed"));
}

TEST(options_may_stand_between_operands_until_two_dashes) {
  assert_ok(parse("eval", WORDS("p", "--json", "a.cu", "--", "--help")));
  assert_true(args.json && !args.help);
  assert_string_equal(texts_join(test_arena, args.operands, " "), "p a.cu --help");
}

TEST(durations_take_units) {
  static const struct {
    const char *text;
    double seconds;
  } cases[] = {{"90", 90}, {"90s", 90}, {"1.5m", 90}, {"2h", 7200}, {"1h30m", 5400}, {"1d", 86400}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_ok(OPTIMIZE("--max-time", cases[i].text));
    assert_near(search->config.max_time, cases[i].seconds, 0);
  }
  static const char *const bad[] = {"0", "-1s", "1h30", "h", "5ms", "inf", "1e999", "2 h"};
  for (size_t i = 0; i < COUNT(bad); i++)
    assert_fails(OPTIMIZE("--max-time", bad[i]), "such as 90s");
}

TEST(numbers_are_plain_and_in_range) {
  static const char *const bad[] = {"0", "65", "1.5", "nan", "0x10", " 3", "3x", "-1"};
  for (size_t i = 0; i < COUNT(bad); i++)
    assert_fails(OPTIMIZE("--jobs", bad[i]), "--jobs takes a whole number from 1 to 64");
  assert_ok(OPTIMIZE("--seed", "18446744073709551615"));
  assert_true(search->config.seed == UINT64_MAX);
  assert_fails(OPTIMIZE("--seed", "18446744073709551616"), "whole number");
  assert_fails(OPTIMIZE("--seed", "-1"), "whole number");
}

TEST(a_mistake_is_named) {
  assert_fails(parse("optimise", WORDS("p")), "did you mean `optimize`");
  assert_fails(OPTIMIZE("--bugdet=3"), "did you mean `--budget`");
  assert_fails(OPTIMIZE("--out", "--json"), "--out needs a value");
  assert_fails(OPTIMIZE("--out="), "--out needs a value");
  assert_fails(OPTIMIZE("--json=1"), "--json takes no value");
  assert_fails(OPTIMIZE("extra"), "`extra` is one argument too many");
  assert_fails(OPTIMIZE(""), "empty argument");
  assert_fails(parse("eval", WORDS("p")), "needs KERNEL.cu");
  assert_fails(parse("report", WORDS("d", "--format", "pdf")), "html, md, csv or json, not `pdf`");
}

static void assert_parses(const char *line) {
  Texts words = {0};
  for (Str word, rest = {line, strcspn(line, "|>")}; str_split(&word, &rest, ' ');)
    PUSH(test_arena, words, str_copy(test_arena, word));
  PUSH(test_arena, words, NULL);
  assert_ok(parse(words.items[0], words.items + 1));
}

TEST(every_example_parses) {
  for (const Command *const *command = commands; *command; command++) {
    assert_non_null((*command)->examples[0].line);
    for (const Example *example = (*command)->examples; example->line; example++)
      assert_parses(example->line);
  }
}

TEST(every_option_is_distinct_and_in_the_manual) {
  const char *manual = test_read("docs/commands.md");
  for (const Command *const *command = commands; *command; command++) {
    Texts seen = {0};
    assert_contains(manual, text_format(test_arena, "`%s", (*command)->name));
    for (const OptionGroup *group = (*command)->groups; group->options; group++) {
      for (const Option *option = group->options; option->name; option++) {
        assert_false(texts_contain(seen, option->name));
        PUSH(test_arena, seen, option->name);
        assert_int_equal(option->value == NULL, option->kind == OPTION_FLAG);
        assert_contains(manual, text_format(test_arena, "`--%s", option->name));
      }
    }
  }
}
