// The product's includes keep to the two tables under "Folders" in docs/architecture.md.
#include <string.h>

#include "base/file.h"
#include "tests/support/test.h"

typedef struct {
  Texts left, right; // what each of its two cells has in backticks
} Row;

typedef VEC(Row) Rows;

typedef struct {
  Rows folders;  // from the top down, each with its parts
  Rows confined; // starts of headers, and the places that may have them
} Rules;

static Texts quoted_in(Str cell) {
  Texts words = {0};
  Str before, word;
  while (str_split(&before, &cell, '`') && str_split(&word, &cell, '`'))
    PUSH(test_arena, words, str_copy(test_arena, word));
  return words;
}

static Rows read_table(const char *page, const char *heading) {
  assert_contains(page, heading);
  Rows rows = {0};
  Str line, rest = str_of(strstr(page, heading));
  while (str_split(&line, &rest, '\n') && line.size) {
    Str cells = {line.data + 1, line.size - 1}, first;
    str_split(&first, &cells, '|');
    Row row = {quoted_in(first), quoted_in(cells)};
    if (row.left.count) PUSH(test_arena, rows, row);
  }
  return rows;
}

static Rules read_rules(void) {
  const char *page = test_read("docs/architecture.md");
  return (Rules){read_table(page, "| folder | its one job |"),
                 read_table(page, "| headers that start with | only in |")};
}

static bool lies_in(const char *path, const char *folder) {
  return text_starts_with(path, folder) && !strchr(path + strlen(folder), '/');
}

static bool row_holds(Row row, const char *path) {
  const char *folder = row.left.items[0];
  if (!text_starts_with(path, folder)) return false;
  for (size_t i = 0; i < row.right.count; i++)
    if (lies_in(path + strlen(folder), row.right.items[i])) return true;
  return lies_in(path, folder);
}

// The number of rows if the table lacks the file's folder.
static size_t row_of(const Rules *rules, const char *path) {
  size_t row = 0;
  while (row < rules->folders.count && !row_holds(rules->folders.items[row], path)) row++;
  return row;
}

static bool starts_with_any(const char *text, Texts starts) {
  for (size_t i = 0; i < starts.count; i++)
    if (text_starts_with(text, starts.items[i])) return true;
  return false;
}

// Each keeps its opening quote or bracket, and loses the closing one.
static Texts includes_of(const char *path) {
  static const char directive[] = "#include ";
  Texts includes = {0};
  for (Str line, rest = str_of(test_read(path)); str_split(&line, &rest, '\n');) {
    if (!text_starts_with(line.data, directive)) continue;
    const char *name = line.data + strlen(directive);
    PUSH(test_arena, includes, str_copy(test_arena, (Str){name, 1 + strcspn(name + 1, "\">\n")}));
  }
  return includes;
}

// Only a header of the rule's own places can pass a confined one on.
static bool brings_in(Row rule, const char *header) {
  if (starts_with_any(header, rule.left)) return true;
  if (!starts_with_any(header, rule.right)) return false;
  Texts includes = includes_of(header);
  for (size_t i = 0; i < includes.count; i++)
    if (brings_in(rule, includes.items[i] + 1)) return true;
  return false;
}

// A quoted name must start at the root, so that none escapes the order by being relative.
static bool may_include(const Rules *rules, const char *file, const char *include) {
  const char *header = include + 1;
  size_t row = row_of(rules, header);
  if (row == rules->folders.count ? *include != '<' : row < row_of(rules, file)) return false;
  for (size_t i = 0; i < rules->confined.count; i++) {
    Row rule = rules->confined.items[i];
    if (!starts_with_any(file, rule.right) && brings_in(rule, header)) return false;
  }
  return true;
}

static void check_file(const Rules *rules, const char *path) {
  if (row_of(rules, path) == rules->folders.count)
    FAIL_TEST("docs/architecture.md does not list the folder of %s", path);
  Texts includes = includes_of(path);
  for (size_t i = 0; i < includes.count; i++)
    if (!may_include(rules, path, includes.items[i]))
      FAIL_TEST("%s must not include %s", path, includes.items[i] + 1);
}

// Returns the number of C files.
static size_t check_folder(const Rules *rules, const char *folder) {
  Texts names;
  assert_ok(folder_list(&names, test_arena, folder, &test_error));
  size_t count = 0;
  for (size_t i = 0; i < names.count; i++) {
    const char *path = path_join(test_arena, folder, names.items[i]);
    if (folder_exists(path)) count += check_folder(rules, path);
    if (!text_ends_with(path, ".c") && !text_ends_with(path, ".h")) continue;
    check_file(rules, path);
    count++;
  }
  return count;
}

TEST(the_product_includes_only_downwards) {
  static const char *const roots[] = {"base", "sandbox", "eval", "search", "cmd"};
  Rules rules = read_rules();
  for (size_t i = 0; i < COUNT(roots); i++) assert_true(check_folder(&rules, roots[i]) > 0);
}

TEST(the_page_names_only_folders_that_exist) {
  Rows folders = read_rules().folders;
  for (const Row *row = folders.items; row < folders.items + folders.count; row++) {
    assert_true(folder_exists(row->left.items[0]));
    for (size_t i = 0; i < row->right.count; i++) {
      const char *part = path_join(test_arena, row->left.items[0], row->right.items[i]);
      if (text_ends_with(part, "/") && !folder_exists(part)) FAIL_TEST("there is no %s", part);
    }
  }
}

TEST(the_rule_tells_up_from_down) {
  Rules rules = read_rules();
  assert_true(may_include(&rules, "cmd/eval.c", "\"eval/pool/pool.h"));
  assert_true(may_include(&rules, "base/str.c", "<string.h"));
  assert_true(
      may_include(&rules, "eval/device/sim/exec/warp.c", "\"eval/device/sim/check/check.h"));
  assert_false(may_include(&rules, "sandbox/files.c", "\"eval/chip.h"));
  assert_false(may_include(&rules, "eval/plan/plan.c", "\"eval/judge/job.h"));
  assert_false(may_include(&rules, "eval/pool/pool.c", "\"eval/pool/nats/queue.h"));
  assert_false(may_include(&rules, "eval/chip.c", "<search/llm/llm.h"));
  assert_false(may_include(&rules, "eval/chip.c", "\"eval/../cmd/commands.h"));
  assert_false(may_include(&rules, "cmd/main.c", "\"bench/bench.h"));
}

TEST(a_library_stays_in_its_folder_even_behind_another_header) {
  Rules rules = read_rules();
  assert_true(may_include(&rules, "search/llm/transfer.c", "<curl/curl.h"));
  assert_true(may_include(&rules, "eval/pool/main.c", "\"eval/device/sim/sim.h"));
  assert_false(may_include(&rules, "eval/pool/local.c", "\"eval/device/sim/sim.h"));
  assert_false(may_include(&rules, "cmd/doctor.c", "<nvrtc.h"));
  assert_false(may_include(&rules, "cmd/worker.c", "<nats/nats.h"));
  assert_false(may_include(&rules, "search/loop/run.c", "\"search/llm/transfer.h"));
  assert_false(may_include(&rules, "search/loop/run.c", "\"search/store/repository.h"));
}
