#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/rng.h"
#include "tests/search/store/sample.h"

static int64_t count_after_resume(const char *run) {
  Store *store = store_open(run, STORE_WRITE, &test_error);
  assert_ok(store);
  int64_t count = sample_count(store);
  store_close(store);
  return count;
}

// It closes often, so that kills also fall in the midst of opening and publishing.
static _Noreturn void write_for_ever(const char *run, volatile int64_t *flushed) {
  for (Store *store; (store = store_open(run, STORE_WRITE, &test_error)); store_close(store))
    for (int i = 0; i < 5; i++, ++*flushed)
      if (!sample_step(store, *flushed, 200, &test_error)) _exit(1);
  _exit(1);
}

TEST(a_kill_at_any_moment_loses_nothing_that_was_flushed) {
  int64_t *flushed =
      mmap(NULL, sizeof *flushed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const char *run = test_folder();
  assert_false(store_exists(run));
  Rng rng = {1};
  for (int round = 0; round < 40; round++) {
    pid_t child = fork();
    if (child == 0) write_for_ever(run, flushed);
    usleep(rng_below(&rng, 2000 + 500 * round));
    kill(child, SIGKILL);
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status));
    int64_t count = count_after_resume(run);
    assert_in_range(count, *flushed, *flushed + 1);
    *flushed = count;
  }
  assert_string_equal(sample_git(run, "fsck --strict --no-dangling --no-progress"), "");
  assert_contains(sample_git(run, "count-objects -v"), "\ngarbage: 0\n");
}

// A copy of a live run is what a crash would leave. The first flush reaches git, and the rest stay
// in the tail unless the machine stalls.
static const char *crashed_run(void) {
  const char *run = test_folder(), *copy = test_folder();
  Store *store = sample_open(run, STORE_WRITE);
  const char *tail = path_join(test_arena, run, ".git/kernelite-tail");
  Str bytes = {0};
  for (int i = 0; i < 4 || !bytes.size; i++) {
    assert_ok(sample_step(store, i, 100, &test_error));
    assert_ok(file_read(&bytes, test_arena, tail, MIB, &test_error));
  }
  sample_git(copy, text_format(test_arena, "clone -q %s .", run));
  assert_ok(file_write(path_join(test_arena, copy, ".git/kernelite-tail"), bytes, &test_error));
  return copy;
}

TEST(a_torn_flush_is_dropped_whole) {
  const char *run = crashed_run(), *tail = path_join(test_arena, run, ".git/kernelite-tail");
  int64_t count = sample_count(sample_open(run, STORE_READ));
  struct stat status;
  assert_true(stat(tail, &status) == 0 && truncate(tail, status.st_size - 1) == 0);
  assert_int_equal(sample_count(sample_open(run, STORE_READ)), count - 1);
  sample_extend(run, count - 1, 9, 50);
  assert_int_equal(count_after_resume(run), 9);
}

TEST(a_tail_that_git_already_holds_is_not_applied_again) {
  const char *run = crashed_run(), *tail = path_join(test_arena, run, ".git/kernelite-tail");
  Str bytes;
  assert_ok(file_read(&bytes, test_arena, tail, MIB, &test_error));
  int64_t count = count_after_resume(run);
  assert_ok(file_write(tail, bytes, &test_error));
  assert_int_equal(count_after_resume(run), count);
}

TEST(clears_away_what_killed_processes_left) {
  static const char *const leftovers[] = {
      ".git/packed-refs.lock", ".git/refs/heads/journal.lock", ".git/objects/pack/pack-1.pack",
      ".git/objects/pack/pack-2.idx", ".git/objects/pack/pack_git2_a1"};
  const char *run = test_folder();
  test_write(run, ".kernelite-new/config.lock", "half");
  sample_extend(run, 0, 2, 10);
  const char *kept = test_write(run, "poetry.lock", "the user's");
  for (size_t i = 0; i < COUNT(leftovers); i++) test_write(run, leftovers[i], "");
  sample_extend(run, 2, 4, 10);
  for (size_t i = 0; i < COUNT(leftovers); i++)
    assert_false(file_exists(path_join(test_arena, run, leftovers[i])));
  assert_true(file_exists(kept));
  assert_int_equal(count_after_resume(run), 4);
}

// A limit on the size of files fails writes part of the way through, as a full disk does.
static int64_t write_until_full(const char *run, int64_t count, rlim_t room) {
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
  Store *store = store_open(run, STORE_WRITE, &test_error);
  while (store && sample_step(store, count, 300, &test_error)) count++;
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
  if (store) assert_fails(store_flush(store, &test_error), "File too large");
  store_close(store);
  return count;
}

TEST(a_full_disk_is_an_error_and_the_run_resumes) {
  const char *run = test_folder();
  int64_t count = 0;
  for (rlim_t room = 0; room < 6000; room += 400) {
    int64_t flushed = write_until_full(run, count, room);
    count = count_after_resume(run);
    assert_in_range(count, flushed, flushed + 1);
  }
  assert_true(count > 10);
  assert_string_equal(sample_git(run, "fsck --strict --no-dangling --no-progress"), "");
}

TEST(a_damaged_run_says_so) {
  const char *run = test_folder(), *packs = path_join(test_arena, run, ".git/objects/pack");
  sample_extend(run, 0, 2, 10);
  Texts names;
  assert_ok(folder_list(&names, test_arena, packs, &test_error));
  assert_int_equal(names.count, 2);
  assert_ok(file_write(path_join(test_arena, packs, names.items[1]), str_of("PACK"), &test_error));
  assert_fails(store_open(run, STORE_WRITE, &test_error), "is damaged");
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
}
