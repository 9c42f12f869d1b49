#include <stdlib.h>

#include "base/file.h"
#include "tests/search/store/sample.h"

#define AS_USER "-c user.name=user -c user.email=user@localhost "

TEST(git_sees_the_family_tree_and_finds_no_fault) {
  const char *run = path_join(test_arena, test_folder(), "new/résumé run");
  assert_false(store_exists(run));
  sample_extend(run, 0, 5, 100);
  assert_true(store_exists(run));
  assert_string_equal(sample_git(run, "fsck --strict --unreachable --no-progress"), "");
  assert_string_equal(sample_git(run, "show -s --format=%s candidate/4^1 candidate/4^2"),
                      "step 3\nstep 2\n");
  assert_string_equal(sample_git(run, "rev-list --count --merges candidate/2"), "0\n");
  assert_string_equal(sample_git(run, "ls-tree --name-only candidate/4"), "kernel.cu\nreply.md\n");
  assert_contains(sample_git(run, "log --graph --all"), "{\"number\":4,");
}

TEST(resumes_across_many_packs) {
  const char *run = test_folder();
  sample_extend(run, 0, 30, 100 * KIB);
  sample_extend(run, 30, 40, 0);
  Store *store = sample_open(run, STORE_READ);
  assert_int_equal(sample_count(store), 40);
  assert_string_equal(sample_git(run, "show candidate/7:kernel.cu"), "step 7");
  assert_string_equal(sample_git(run, "fsck --strict --unreachable --no-progress"), "");
  assert_contains(sample_git(run, "count-objects -v"), "count: 0\n");
  assert_contains(sample_git(run, "count-objects -v"), "\npacks: 3\n");
}

TEST(a_reader_sees_all_that_a_live_run_has_flushed_and_no_more) {
  const char *run = test_folder();
  Store *writer = sample_open(run, STORE_WRITE);
  for (int i = 0; i < 3; i++) assert_ok(sample_step(writer, i, 100, &test_error));
  store_append(writer, json_new_object(test_arena));
  Store *reader = sample_open(run, STORE_READ);
  assert_int_equal(sample_count(reader), 3);
  assert_fails(sample_step(reader, 3, 100, &test_error), "open for reading");
}

TEST(a_reader_outlives_the_pack_that_it_started_with) {
  const char *run = test_folder();
  Store *writer = store_open(run, STORE_WRITE, &test_error);
  assert_ok(sample_step(writer, 0, 100, &test_error));
  Store *reader = sample_open(run, STORE_READ);
  assert_ok(sample_step(writer, 1, 100, &test_error));
  store_close(writer);
  assert_int_equal(sample_count(reader), 1);
}

TEST(refuses_a_second_writer) {
  const char *run = test_folder();
  Store *first = sample_open(run, STORE_WRITE);
  assert_fails(store_open(run, STORE_WRITE, &test_error), "in use by another kernelite process");
  assert_int_equal(test_error.kind, ERROR_INPUT);
  assert_ok(sample_step(first, 0, 10, &test_error));
}

TEST(never_writes_into_what_is_not_a_run) {
  const char *notes = test_folder(), *project = test_folder();
  const char *file = test_write(notes, ".hidden", "mine");
  sample_git(project, "init -q -b journal");
  sample_git(project, AS_USER "commit -q --allow-empty -m mine");
  assert_fails(store_open(file, STORE_WRITE, &test_error), "is not a folder");
  assert_fails(store_open(notes, STORE_WRITE, &test_error), "not a kernelite run");
  assert_fails(store_open(project, STORE_WRITE, &test_error), "not a kernelite run");
  assert_fails(store_open(project, STORE_READ, &test_error), "holds no kernelite run");
  assert_false(file_exists(path_join(test_arena, notes, ".git")));
  assert_false(file_exists(path_join(test_arena, project, ".git/kernelite-tail")));
}

TEST(a_run_inside_the_users_repository_leaves_that_alone) {
  const char *project = test_folder();
  sample_git(project, "init -q");
  const char *run = path_join(test_arena, project, "runs/a");
  sample_extend(run, 0, 2, 10);
  assert_int_equal(sample_count(sample_open(run, STORE_READ)), 2);
  assert_string_equal(sample_git(project, "for-each-ref"), "");
  assert_string_equal(sample_git(project, "count-objects"), "0 objects, 0 kilobytes\n");
}

TEST(a_run_goes_on_after_the_user_tags_collects_or_clones_it) {
  const char *run = test_folder(), *clone = test_folder();
  sample_extend(run, 0, 3, 100);
  sample_git(run, AS_USER "tag -a -m good favourite candidate/1");
  sample_git(run, "gc -q --prune=now");
  sample_extend(run, 3, 5, 100);
  assert_string_equal(sample_git(run, "show -s --format=%s favourite^{}"), "step 1\n");
  sample_git(clone, text_format(test_arena, "clone -q %s .", run));
  sample_extend(clone, 5, 7, 100);
  assert_int_equal(sample_count(sample_open(clone, STORE_READ)), 7);
  assert_string_equal(sample_git(clone, "fsck --strict --no-progress"), "");
}

TEST(refuses_a_newer_format) {
  const char *run = test_folder();
  sample_extend(run, 0, 1, 10);
  sample_git(run, AS_USER "commit -q --allow-empty -m 'kernelite journal 2'");
  assert_fails(store_open(run, STORE_WRITE, &test_error), "has format 2");
}

static void shell(const char *command) {
  assert_int_equal(system(command), 0);
}

static const char *clone_of(const char *run, const char *options) {
  const char *clone = test_folder();
  sample_git(clone, text_format(test_arena, "clone -q %s file://%s .", options, run));
  return clone;
}

TEST(a_run_that_is_copied_over_its_older_clone_has_the_newer_state) {
  for (int packed = 0; packed < 2; packed++) {
    const char *run = test_folder();
    sample_extend(run, 0, 2, 10);
    const char *clone = clone_of(run, "");
    sample_extend(run, 2, 5, 10);
    if (packed) sample_git(run, "pack-refs --all");
    shell(text_format(test_arena, "cp -rf '%s/.' '%s'", run, clone));
    assert_int_equal(sample_count(sample_open(clone, STORE_READ)), 5);
    sample_extend(clone, 5, 6, 10);
    assert_int_equal(sample_count(sample_open(clone, STORE_READ)), 6);
  }
}

TEST(a_copy_over_a_clone_that_went_its_own_way_is_refused) {
  const char *run = test_folder();
  sample_extend(run, 0, 2, 10);
  const char *clone = clone_of(run, "");
  sample_extend(clone, 2, 4, 20);
  sample_extend(run, 2, 5, 10);
  sample_git(run, "pack-refs --all");
  shell(text_format(test_arena, "cp -rf '%s/.' '%s'", run, clone));
  assert_fails(store_open(clone, STORE_WRITE, &test_error), "make it again in an empty folder");
}

TEST(a_clone_has_what_it_has_fetched_whatever_is_checked_out) {
  const char *run = test_folder();
  sample_extend(run, 0, 2, 10);
  const char *clone = clone_of(run, "--branch candidate/1");
  assert_int_equal(sample_count(sample_open(clone, STORE_READ)), 2);
  sample_extend(clone, 2, 2, 10);
  sample_extend(run, 2, 4, 10);
  sample_git(clone, "fetch -q --tags");
  assert_int_equal(sample_count(sample_open(clone, STORE_READ)), 4);
}

TEST(a_shallow_clone_is_refused_with_a_cure_that_works) {
  const char *run = test_folder();
  sample_extend(run, 0, 3, 10);
  const char *clone = clone_of(run, "--depth 1");
  assert_true(store_exists(clone));
  assert_fails(store_open(clone, STORE_READ, &test_error), "git fetch --unshallow --tags");
  assert_fails(store_open(clone, STORE_WRITE, &test_error), "git fetch --unshallow --tags");
  sample_git(clone, "fetch -q --unshallow --tags");
  assert_int_equal(sample_count(sample_open(clone, STORE_WRITE)), 3);
}

TEST(a_copy_without_empty_folders_and_files_opens) {
  const char *run = test_folder();
  sample_extend(run, 0, 2, 10);
  sample_git(run, "pack-refs --all");
  shell(text_format(test_arena, "find '%s' -empty -delete", run));
  assert_false(folder_exists(path_join(test_arena, run, ".git/refs")));
  assert_int_equal(sample_count(sample_open(run, STORE_READ)), 2);
  sample_extend(run, 2, 4, 10);
  assert_int_equal(sample_count(sample_open(run, STORE_READ)), 4);
}
