#include "cmd/terminal/console.h"

#include <locale.h>
#include <stdlib.h>

#include "cmd/terminal/print.h"
#include "tests/cmd/terminal.h"
#include "tests/support/test.h"

static Console console;

static Terminal open_console(int columns, int rows, bool color) {
  setlocale(LC_CTYPE, "C.UTF-8");
  setenv("TERM", "xterm", 1);
  setenv("NO_COLOR", color ? "" : "1", 1);
  Terminal terminal = terminal_open(columns, rows);
  console = console_open(terminal.device);
  return terminal;
}

static const char *flushed(Terminal terminal) {
  assert_ok(console_flush(&console, &test_error));
  return terminal_read(terminal);
}

TEST(outside_text_cannot_drive_the_terminal) {
  Terminal terminal = open_console(80, 24, true);
  console_print(&console, RED, "%s", "a\033]0;title\007\rb");
  assert_string_equal(flushed(terminal), "\033[31ma?]0;title??b\033[0m");
}

TEST(no_color_leaves_plain_text) {
  Terminal terminal = open_console(80, 24, false);
  console_print(&console, RED, "wrong");
  assert_string_equal(flushed(terminal), "wrong");
}

static const char *drawn(Terminal terminal) {
  console_print(&console, BOLD, "日本語の行\n");
  console_print(&console, PLAIN, "0123456789\nthird\n");
  console_draw(&console);
  return terminal_read(terminal);
}

TEST(the_live_display_follows_the_window) {
  Terminal terminal = open_console(80, 24, true);
  const char *frame = drawn(terminal);
  assert_contains(frame, "0123456789\n");
  assert_true(text_ends_with(frame, "\033[3A"));

  terminal_resize(terminal, 6, 3);
  frame = drawn(terminal);
  assert_contains(frame, "\033[1m日本\n");
  assert_contains(frame, "\033[0m01234\033[J");
  assert_lacks(frame, "third");
  assert_true(text_ends_with(frame, "\033[?7h\033[2A"));
}

TEST(a_line_takes_the_place_of_the_live_display) {
  Terminal terminal = open_console(80, 24, false);
  drawn(terminal);
  console_print(&console, PLAIN, "done\n");
  assert_string_equal(flushed(terminal), "\r\033[K\033[Jdone\n");
  assert_string_equal(flushed(terminal), "");
}

TEST(prose_breaks_between_words) {
  Terminal terminal = open_console(12, 24, false);
  console_wrap(&console, PLAIN, "one two six seventeen-hundred ten", 2);
  assert_string_equal(flushed(terminal), "one two\n  six\n  seventeen-hundred\n  ten\n");
}

TEST(a_table_lines_up_wide_characters) {
  Terminal terminal = open_console(80, 24, false);
  Table table = {.arena = test_arena};
  table_text(&table, "name", "name", "日本語");
  table_number(&table, "hidden", NULL, UNIT_COUNT, 1);
  table_number(&table, "count", "n", UNIT_COUNT, 1200);
  table_text(&table, "note", "note", "");
  print_table(&console, &table, 1);
  assert_string_equal(flushed(terminal), " name        n\n 日本語  1,200\n");
}

TEST(a_wide_table_gives_way_to_the_window) {
  Table table = {.arena = test_arena};
  for (int i = 0; i < 6; i++) table_text(&table, NULL, "t", "a");
  table_text(&table, NULL, "t", "the first line of a long message\nand the second");
  Terminal terminal = open_console(36, 24, false);
  print_table(&console, &table, 0);
  assert_contains(flushed(terminal), "\na  a  a  a  a  a  the first line of…\n");
  terminal_resize(terminal, 14, 24);
  print_table(&console, &table, 0);
  assert_string_equal(flushed(terminal), "t  t  t  t  t\na  a  a  a  a\n");
}
