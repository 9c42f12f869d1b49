// Reports of runs and batches on disk.
#include <stdio.h>

#include "base/file.h"
#include "cmd/report/leaderboard.h"
#include "cmd/report/run_report.h"
#include "tests/doubles/league/league.h"
#include "tests/support/test.h"

static const char *play(const char *model, int problems, int replies) {
  League league = {test_folder(), model, problems, replies, .skill = 3};
  assert_ok(league_play(&league, &test_error));
  return league.folder;
}

static Contestants load(const char **folders, size_t count) {
  Contestants contestants;
  assert_ok(
      contestants_load(&contestants, test_arena, (Texts){folders, count, count}, &test_error));
  return contestants;
}

TEST(a_run_report_has_every_section_and_no_markup_from_the_model) {
  static const char *const sections[] = {"Best so far, by cost",
                                         "Family tree",
                                         "Roofline",
                                         "class=\"elite champion\"",
                                         "The best kernel",
                                         "How it came about",
                                         "Why candidates were not accepted",
                                         "Plans",
                                         "How the prompt evolved"};
  const char *folder = path_join(test_arena, play("<img src=x>", 1, 30), "p0");
  History *history = history_open(folder, &test_error);
  const char *notice;
  assert_ok(history && run_report_save(&notice, test_arena, history, &test_error));
  history_close(history);
  const char *page = test_read(path_join(test_arena, folder, REPORT_FILE));
  for (size_t i = 0; i < COUNT(sections); i++) assert_contains(page, sections[i]);
  assert_contains(page, "of &lt;img src=x&gt;");
  assert_lacks(page, "<img");
  assert_lacks(page, "nan");
}

TEST(single_runs_of_one_author_make_one_entry) {
  const char *first = play("a", 2, 2), *second = play("b", 1, 2);
  const char *runs[] = {path_join(test_arena, first, "p0"), path_join(test_arena, second, "p0"),
                        path_join(test_arena, first, "p1")};
  Contestants contestants = load(runs, COUNT(runs));
  assert_int_equal(contestants.count, 2);
  assert_int_equal(contestants.items[0].attempts.count, 2);
  assert_near(contestants.items[0].attempts.items[1].tokens, 8000, 0);
}

TEST(a_lost_or_damaged_run_counts_as_unsolved) {
  const char *folder = play("a", 2, 4);
  assert_int_equal(
      rename(path_join(test_arena, folder, "p0"), path_join(test_arena, folder, "gone")), 0);
  assert_int_equal(rename(path_join(test_arena, folder, "p1/.git/objects"),
                          path_join(test_arena, folder, "lost")),
                   0);
  const Attempt *attempts = load(&folder, 1).items[0].attempts.items;
  assert_string_equal(attempts[0].note, "not run");
  assert_false(attempts[0].solved || attempts[1].solved);
}
