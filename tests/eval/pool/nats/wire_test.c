// The parts that need no broker: messages, kinds and headers.
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/rng.h"
#include "eval/pool/nats/headers.h"
#include "eval/pool/nats/streams.h"
#include "tests/support/test.h"

static const PeerId PEER = {"0123456789abcdef"};

static WorkerInfo worker_with(const char *chip, int sm_count) {
  WorkerInfo info = worker_info_begin();
  info.id = PEER;
  info.slots = 1;
  info.beat = 1;
  info.device =
      (DeviceInfo){.measured = !text_starts_with(chip, "sim:"), .chip.sm_count = sm_count};
  memcpy(info.device.id, info.device.measured ? "cuda:0" : chip, 7);
  memcpy(info.device.chip.name, chip, strlen(chip));
  return info;
}

static Str edited(Str message, const char *from, const char *to) {
  const char *at = strstr(message.data, from);
  assert_non_null(at);
  return str_of(text_format(test_arena, "%.*s%s%s", STR_ARG(str_between(message.data, at)), to,
                            at + strlen(from)));
}

TEST(an_order_keeps_its_bytes_and_cannot_name_another_subject) {
  JobMessage got, sent = {PEER,
                          UINT64_MAX,
                          true,
                          {true, true, blob_name(str_of("h"))},
                          blob_name(str_of("problem")),
                          .job.bytes = {"a\0b", 3}};
  Str message = job_message_encode(test_arena, &sent);
  assert_ok(job_message_decode(&got, test_arena, message, &test_error));
  assert_true(str_equal(job_message_encode(test_arena, &got), message));
  assert_true(got.number == UINT64_MAX && str_equal(got.job.bytes, sent.job.bytes));
  const char *const edits[][2] = {{"0123", "01.>"},
                                  {"0123", "012"},
                                  {"\"size\":7", "\"size\":-7"},
                                  {"\"size\":7", "\"size\":1e10"},
                                  {sent.problem.digest.hex, "*"},
                                  {"\"problem\"", "\"other\""}};
  for (size_t i = 0; i < COUNT(edits); i++)
    assert_fails(job_message_decode(&got, test_arena, edited(message, edits[i][0], edits[i][1]),
                                    &test_error),
                 "makes no sense");
}

TEST(a_profile_cannot_pass_a_simulator_for_a_gpu_or_drive_a_terminal) {
  WorkerInfo got, sent = worker_with("sim:t4", 40);
  strcpy(sent.name, "a\033[2J\nb");
  Str message = worker_info_encode(test_arena, &sent);
  assert_ok(worker_info_decode(&got, message, &test_error));
  assert_string_equal(got.name, "a?[2J");
  const char *const edits[][2] = {{"\"measured\":false", "\"measured\":true"},
                                  {"\"slots\":1", "\"slots\":0"},
                                  {"\"slots\":1", "\"slots\":2e9"},
                                  {"\"beat\":1", "\"beat\":1e300"}};
  for (size_t i = 0; i < COUNT(edits); i++)
    assert_fails(worker_info_decode(&got, edited(message, edits[i][0], edits[i][1]), &test_error),
                 "makes no sense");
}

TEST(a_damaged_report_is_refused_or_sound) {
  WorkerReport sent = {
      REPORT_DONE, {PEER, 1}, 2, 3, "w", 1, {str_of("body"), blob_name(str_of("x"))}};
  Str message = report_encode(test_arena, &sent);
  Rng rng = {1};
  for (int i = 0; i < 2000; i++) {
    Arena arena = {0};
    size_t size = i % 4 ? message.size : rng_below(&rng, message.size) + 1;
    char *bytes = arena_copy(&arena, message.data, size);
    bytes[rng_below(&rng, size)] = (char)rng_below(&rng, 128);
    WorkerReport got;
    if (report_decode(&got, &arena, (Str){bytes, size}, &test_error))
      assert_true(got.kind < REPORT_KIND_COUNT && got.beat >= LEAST_BEAT &&
                  strspn(got.claim.worker.hex, PEER.hex) == 16 && got.body.bytes.size <= 4);
    arena_free(&arena);
  }
}

TEST(kinds_have_short_names) {
  WorkerInfo workers[] = {worker_with("NVIDIA H100 80GB HBM3", 132),
                          worker_with("NVIDIA H100 80GB HBM3", 132),
                          worker_with("NVIDIA H100 80GB HBM3 at 900 MHz", 132),
                          worker_with("NVIDIA A100-SXM4-40GB", 108),
                          worker_with("NVIDIA A10", 72),
                          worker_with("NVIDIA GeForce RTX 4090", 128),
                          worker_with("Tesla T4", 40),
                          worker_with("Tesla T4", 20),
                          worker_with("sim:t4", 40)};
  WorkerInfos kinds = kinds_on_offer(test_arena, (WorkerInfos){workers, .count = COUNT(workers)});
  static const char *const cases[][2] = {{"h100", "h100-80gb-hbm3 h100-80gb-hbm3-at-900-mhz"},
                                         {"h100-80gb-hbm3", "h100-80gb-hbm3"},
                                         {"h100-900mhz", "h100-80gb-hbm3-at-900-mhz"},
                                         {"A100-40GB", "a100-sxm4-40gb"},
                                         {"a10", "a10"},
                                         {"rtx4090", "rtx-4090"},
                                         {"t4", "t4-40sm t4-20sm"},
                                         {"t4-20sm", "t4"},
                                         {"sim", "sim:t4"},
                                         {"sim:T4", "sim:t4"},
                                         {"sim:h100", ""},
                                         {"h10", ""},
                                         {"-", ""}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    Texts names = kinds_names(test_arena, kinds_named(test_arena, kinds, cases[i][0]));
    assert_string_equal(texts_join(test_arena, names, " "), cases[i][1]);
  }
  assert_int_equal(kinds_named(test_arena, kinds, "cuda").count, kinds.count - 1);
  for (size_t i = 1; i < kinds.count; i++)
    assert_string_not_equal(kind_lane(&kinds.items[i - 1].device, false).name,
                            kind_lane(&kinds.items[i].device, false).name);
}

TEST(headers_travel_without_what_lies_outside_their_folders) {
  const char *folders[] = {test_folder(), test_folder()};
  test_write(folders[0], "cute/läyout.hpp", "\xff one");
  test_write(folders[0], ".git/config", "hidden");
  const char *links[][2] = {{test_write(folders[1], "two.h", "two"), "inside.h"},
                            {test_write(test_folder(), "key", "outside"), "outside.h"},
                            {folders[0], "loop"},
                            {"nowhere", "broken.h"}};
  for (size_t i = 0; i < COUNT(links); i++)
    assert_int_equal(symlink(links[i][0], path_join(test_arena, folders[0], links[i][1])), 0);
  Str packed, bytes;
  Texts copies, names;
  assert_ok(headers_pack(&packed, test_arena, (Texts){folders, .count = 2}, &test_error));
  assert_null(memmem(packed.data, packed.size, "hidden", 6));
  assert_ok(headers_unpack(&copies, test_arena, packed, &test_error));
  assert_ok(folder_list(&names, test_arena, copies.items[0], &test_error));
  assert_string_equal(texts_join(test_arena, names, " "), "cute inside.h");
  assert_ok(file_read(&bytes, test_arena, path_join(test_arena, copies.items[0], "cute/läyout.hpp"),
                      KIB, &test_error));
  assert_true(str_is(bytes, "\xff one"));
  assert_string_equal(test_read(path_join(test_arena, copies.items[1], "two.h")), "two");
}

TEST(headers_keep_names_that_are_not_utf8) {
  char lengthy[200] = {0};
  memset(lengthy, 0xff, sizeof lengthy - 1);
  const char *folder = test_folder(), *names[] = {"\xe8.h", "\xe9.h", "\xe9/x.h", lengthy};
  for (size_t i = 0; i < COUNT(names); i++) test_write(folder, names[i], names[i]);
  Str packed, bytes;
  Texts copies;
  assert_ok(headers_pack(&packed, test_arena, (Texts){&folder, .count = 1}, &test_error));
  assert_ok(headers_unpack(&copies, test_arena, packed, &test_error));
  for (size_t i = 0; i < COUNT(names); i++) {
    const char *copy = path_join(test_arena, copies.items[0], names[i]);
    assert_ok(file_read(&bytes, test_arena, copy, KIB, &test_error));
    assert_true(str_is(bytes, names[i]));
  }
}

static bool unpack_empty_file(const char *sizes, const char *name) {
  Buffer blob = {.arena = test_arena};
  buffer_puts(&blob, text_format(test_arena, "{\"folders\": 1, \"sizes\": %s}", sizes));
  buffer_putc(&blob, '\0');
  buffer_append(&blob, (Str){name, strlen(name) + 1});
  Texts copies;
  return headers_unpack(&copies, test_arena, buffer_str(&blob), &test_error);
}

TEST(headers_cannot_be_unpacked_elsewhere) {
  static const char *const names[] = {"0/../../x", "/0/x", "0/", "0/x/", "x", ""};
  static const char *const sizes[] = {"[1]", "[-1]", "[0, 0]", "{\"x\": 0}"};
  assert_ok(unpack_empty_file("[0]", "0/x"));
  for (size_t i = 0; i < COUNT(names); i++)
    assert_fails(unpack_empty_file("[0]", names[i]), "make no sense");
  for (size_t i = 0; i < COUNT(sizes); i++)
    assert_fails(unpack_empty_file(sizes[i], "0/x"), "make no sense");
}
