#include "search/batch/sets.h"

#include "base/file.h"
#include "search/batch/manifest.h"
#include "tests/support/test.h"

static SetMembers members;

static bool gather(const char *first, const char *second) {
  const char *names[] = {first, second};
  return sets_gather(&members, &(Importer){.arena = test_arena}, (Texts){names, second ? 2 : 1, 2},
                     &test_error);
}

static const char *copy_of_transpose(const char *folder, const char *name, const char *extra) {
  const char *copy = path_join(test_arena, folder, name);
  test_write(copy, "problem.json", test_read("problems/transpose/problem.json"));
  test_write(copy, "reference.cu",
             text_format(test_arena, "%s%s", test_read("problems/transpose/reference.cu"), extra));
  return copy;
}

TEST(a_problem_named_twice_is_listed_once) {
  assert_ok(gather(SET_OF_ALL, "softmax"));
  assert_int_equal(members.count, problem_bundled(test_arena).count);
  assert_ok(gather("llm", NULL));
  for (size_t i = 0; i < members.count; i++) assert_string_equal(members.items[i].set, "llm");
}

TEST(a_broken_problem_in_a_folder_is_a_member_with_a_failure) {
  const char *folder = test_folder();
  copy_of_transpose(folder, "fine", "");
  test_write(folder, "broken/problem.json", "[");
  test_write(folder, "notes/readme.txt", "");
  assert_ok(gather(folder, NULL));
  assert_int_equal(members.count, 2);
  assert_contains(members.items[0].failure, "broken/problem.json:1");
  assert_string_equal(members.items[0].set, path_name(folder));
  assert_non_null(members.items[1].problem);
}

TEST(names_that_cannot_work_are_refused) {
  assert_fails(gather("softmx", NULL), "did you mean `softmax`");
  assert_fails(gather(test_folder(), NULL), "holds no problem.json");
  assert_fails(gather("transpose", copy_of_transpose(test_folder(), "transpose", "// changed\n")),
               "two different problems are named `transpose`");
}

TEST(a_name_that_is_not_utf8_is_refused) {
  const char *folder = test_folder();
  copy_of_transpose(folder, "caf\xe9", "");
  assert_fails(gather(folder, NULL), "not UTF-8; rename it");
}

TEST(a_manifest_reads_back_and_keeps_its_terms) {
  const char *folder = test_folder();
  Manifest written = {"H100", .measured = true, .kernels = "", .samples = 5, .folder = folder};
  PUSH(test_arena, written.problems, (ManifestProblem){"a", "core", "f00", "it \"broke\"", 0});
  Manifests read;
  assert_ok(manifest_write(&written, &test_error));
  assert_ok(manifests_read(&read, test_arena, folder, &test_error));
  assert_string_equal(manifest_find(read.items, "a")->failure, "it \"broke\"");
  Difference difference;
  assert_false(manifests_differ(&difference, test_arena, read.items, &written));
  written.seeded = true;
  assert_true(manifests_differ(&difference, test_arena, read.items, &written));
  assert_string_equal(difference.first, "with --samples 5, without seeds, measured on H100");
}

TEST(a_manifest_cannot_point_outside_its_folder) {
  const char *folder = test_folder();
  Manifests read;
  test_write(folder, "batch.json", "{\"format\": 1, \"problems\": [{\"name\": \"../a\"}]}");
  assert_fails(manifests_read(&read, test_arena, folder, &test_error), "no usable name");
  test_write(folder, "batch.json", "{\"format\": 2}");
  assert_fails(manifests_read(&read, test_arena, folder, &test_error), "not in format 1");
}
