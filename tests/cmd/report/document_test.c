#include "cmd/report/document.h"

#include <math.h>

#include "cmd/report/document_formats.h"
#include "tests/support/test.h"

static const char hostile[] = "=1+1,\"</td><script>x</script>\n| [a](b) ```\033[2J";

static Table one_row(const char *text) {
  Table table = {.arena = test_arena};
  table_text(&table, "name", "name", text);
  table_add(&table, (Column){"share", "share", UNIT_SHARE, true}, (Field){NULL, 0.5, 0.25, 0.75});
  table_number(&table, "secret", NULL, UNIT_COUNT, NAN);
  return table;
}

static Document example(const char *text) {
  Document document = {test_arena, text, json_new_object(test_arena), .csv_table = "rows"};
  cJSON_AddNumberToObject(document.facts, "fact", 7);
  document_say(&document, BLOCK_NOTE, "%s", text);
  document_add_table(&document, BLOCK_TABLE, "rows", one_row(text));
  document_add_table(&document, BLOCK_DATA, "rows", one_row("b"));
  return document;
}

static const char *printed(Document document, const char *format) {
  Buffer out = {.arena = test_arena};
  assert_ok(document_print(&out, &document, format, &test_error));
  return buffer_text(&out);
}

TEST(four_formats_tell_the_same) {
  Document document = example("a");
  assert_string_equal(printed(document, "csv"), "name,share,share_low,share_high,secret\r\n"
                                                "a,0.5,0.25,0.75,\r\nb,0.5,0.25,0.75,\r\n");
  assert_contains(printed(document, "json"),
                  "{\"fact\":7,\"rows\":[{\"name\":\"a\",\"share\":0.5,"
                  "\"share_low\":0.25,\"share_high\":0.75,\"secret\":null},{\"name\":\"b\"");
  assert_string_equal(printed(document, "md"),
                      "# a\n\na\n\n| name | share |\n|---|--:|\n| a | 50% (25%–75%) |\n");
  assert_contains(printed(document, "html"), "data-value=\"0.5\">50%<small>25%–75%</small>");
}

TEST(csv_names_the_tables_that_it_has) {
  Document document = example("a");
  Buffer out = {.arena = test_arena};
  document.csv_table = "other";
  assert_fails(document_print(&out, &document, "csv", &test_error), "it has rows");
}

TEST(text_cannot_become_a_formula) {
  assert_contains(printed(example(hostile), "csv"), "\r\n\"'=1+1,\"\"</td>");
  static const char *const starts[] = {"+1", "-1", "@SUM(A1)", " =1"};
  for (size_t i = 0; i < COUNT(starts); i++)
    assert_contains(printed(example(starts[i]), "csv"),
                    text_format(test_arena, "\n'%s,", starts[i]));
}

TEST(text_cannot_become_markup) {
  Document document = example(hostile);
  const char *markdown = printed(document, "md");
  assert_lacks(markdown, "<script");
  assert_contains(markdown, " \\| \\[a\\](b) \\`\\`\\`?");

  document_add(&document, (DocumentBlock){BLOCK_SOURCE, .text = hostile});
  document_add(&document, (DocumentBlock){BLOCK_CHANGE, hostile, hostile, .before = ""});
  assert_contains(printed(document, "md"), "\n````cuda\n=1+1");
  const char *html = printed(document, "html");
  assert_lacks(html, "<script>x");
  assert_lacks(html, "\"</td>");
  assert_lacks(html, "\033");
}

TEST(source_is_highlighted_line_by_line) {
  Document document = example("a");
  document_add(&document, (DocumentBlock){BLOCK_SOURCE,
                                          .text = "// @tune A = 1\n/* é\nb */ int é = 1.5f; \"\\"});
  assert_contains(
      printed(document, "html"),
      "<code><span class=\"directive\">// @tune A = 1</span>\n</code>"
      "<code><span class=\"comment\">/* é</span>\n</code>"
      "<code><span class=\"comment\">b */</span> <span class=\"keyword\">int</span> é = "
      "<span class=\"literal\">1.5f</span>; &quot;\\\n");
}

TEST(figures_round_across_their_units) {
  static const struct {
    Unit unit;
    double value;
    const char *text;
  } cases[] = {
      {UNIT_MICROSECONDS, 12.94, "12.9 µs"}, {UNIT_MICROSECONDS, 999.7, "1.00 ms"},
      {UNIT_MICROSECONDS, 2.5e6, "2.50 s"},  {UNIT_SPEEDUP, 9.999, "10.0×"},
      {UNIT_SPEEDUP, 0.004, "0.004×"},       {UNIT_SECONDS, 59.6, "1m 00s"},
      {UNIT_SECONDS, 7800, "2h 10m"},        {UNIT_COUNT, 1234567, "1,234,567"},
      {UNIT_SHARE, 0.0002, "<0.1%"},         {UNIT_SHARE, 0.004, "0.4%"},
      {UNIT_DOLLARS, 0.002, "$0.0020"},      {UNIT_SCORE, NAN, "–"},
      {UNIT_SHARE, 0.996, "99.6%"},          {UNIT_SHARE, 0.9998, ">99.9%"},
  };
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_string_equal(unit_format(test_arena, cases[i].unit, cases[i].value), cases[i].text);
}

TEST(an_empty_table_keeps_its_columns_in_csv) {
  Table table = one_row("x");
  table_drop_row(&table);
  Buffer csv = {.arena = test_arena};
  table_to_csv(&csv, &table);
  assert_string_equal(buffer_text(&csv), "name,share,share_low,share_high,secret\r\n");
}
