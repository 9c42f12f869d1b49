// The server among its clients, its cache, and what goes wrong with it.
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/file.h"
#include "base/rng.h"
#include "eval/lang/cuda/server/cache.h"
#include "eval/lang/cuda/toolkit.h"
#include "eval/lang/cuda/wire.h"
#include "tests/eval/lang/cuda/compiling.h"

static const char kernel[] = "__global__ void k(int *y) { *y = BLOCK; }";
static const char endless[] = "#define TEN(x) x x x x x x x x x x\n"
                              "TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(;))))))))))";

static int connect_to(Compiler *compiler) {
  int connection = compiler_connect(compiler, &test_error);
  assert_ok(connection >= 0);
  return connection;
}

static int send_request(Compiler *compiler, const CompileRequest *request) {
  int connection = connect_to(compiler);
  assert_ok(
      channel_send(connection, wire_write_request(test_arena, request), INFINITY, &test_error));
  return connection;
}

static bool receive_reply(Compiled *out, int connection, const CompileRequest *request) {
  Str reply;
  assert_ok(channel_receive(&reply, test_arena, connection, WIRE_MAX_REPLY, INFINITY, &test_error));
  close(connection);
  return wire_read_reply(&out->binary, &out->finding, test_arena, reply, request, &test_error);
}

static Texts children_of(pid_t parent) {
  Texts children = {0};
  const char *path = text_format(test_arena, "/proc/%d/task/%d/children", parent, parent);
  for (Str word, rest = str_of(test_read(path)); str_split(&word, &rest, ' ');)
    PUSH(test_arena, children, word.data);
  return children;
}

// The last that was started, or 0.
static pid_t child_of(pid_t parent) {
  Texts children = children_of(parent);
  return children.count ? (pid_t)strtol(children.items[children.count - 1], NULL, 10) : 0;
}

// A fork is reaped a moment after its reply. Returns the one that is left, or 0.
static pid_t await_forks(pid_t server, size_t count) {
  while (children_of(server).count > count) usleep(1000);
  return child_of(server);
}

TEST(serves_many_at_once_past_one_that_is_slow_and_one_that_is_broken) {
  Compiler *compiler = compiler_start((Texts){0}, false, &test_error);
  assert_ok(compiler);
  CompileRequest slow = request_for("k", endless), requests[12];
  int slow_connection = send_request(compiler, &slow), broken = connect_to(compiler);
  assert_int_equal(write(broken, "\1", 1), 1);
  int connections[COUNT(requests)];
  for (size_t i = 0; i < COUNT(requests); i++) {
    requests[i] = request_for("k", kernel);
    requests[i].tunables.items[0].value = 1000 + (int)i % 3;
    connections[i] = send_request(compiler, &requests[i]);
  }
  for (size_t i = 0; i < COUNT(requests); i++) {
    Compiled out;
    assert_ok(receive_reply(&out, connections[i], &requests[i]));
    assert_contains(out.binary.ptx, text_format(test_arena, ", %zu;", 1000 + i % 3));
  }
  // A compile that something else kills is no verdict.
  assert_int_equal(kill(await_forks(child_of(getpid()), 1), SIGKILL), 0);
  Compiled out;
  assert_fails(receive_reply(&out, slow_connection, &slow), "ended from outside");
  close(broken);
  compiler_stop(compiler);
}

TEST(remembers_a_source_whatever_its_name) {
  CompileRequest request = request_for("k", "#error once\n");
  assert_contains(compile_request(&request).finding.message, "my.cu:1: ");
  // The kernel adds a child's page faults to its parent's record when it is reaped.
  const char *record = text_format(test_arena, "/proc/%d/stat", child_of(getpid()));
  await_forks(child_of(getpid()), 0);
  const char *before = test_read(record);
  request.source.name = "folder/other.cu";
  assert_contains(compile_request(&request).finding.message, "folder/other.cu:1: ");
  await_forks(child_of(getpid()), 0);
  enum { FAULTS_OF_CHILDREN = 11 };
  Str old_field, new_field, old_rest = str_of(before), new_rest = str_of(test_read(record));
  for (int i = 0; i < FAULTS_OF_CHILDREN; i++)
    assert_true(str_split(&old_field, &old_rest, ' ') && str_split(&new_field, &new_rest, ' '));
  assert_false(str_is(old_field, "0"));
  assert_true(str_equal(old_field, new_field));
}

TEST(a_server_that_died_is_a_failure_and_is_started_again) {
  int connection = connect_to(shared_compiler());
  pid_t server = child_of(getpid());
  siginfo_t info;
  assert_true(server > 0 && kill(server, SIGKILL) == 0);
  waitid(P_PID, (id_t)server, &info, WEXITED | WNOWAIT);
  CompileRequest request = request_for("k", kernel);
  Compiled out;
  assert_fails(compile(&out.binary, &out.finding, test_arena, connection, &request, &test_error),
               "the compiler failed");
  close(connection);
  assert_compiles("k", kernel);
}

TEST(a_chip_that_nvrtc_does_not_know_is_no_verdict) {
  CompileRequest request = request_for("k", kernel);
  request.arch = 11;
  Compiled out;
  assert_fails(receive_reply(&out, send_request(shared_compiler(), &request), &request), "sm_11");
}

TEST(finds_toolkits_of_each_layout) {
  const char *installed = test_folder(), *wheels = test_folder();
  test_write(installed, "targets/x86_64-linux/include/cuda_fp16.h", "");
  test_write(installed, "lib64/libnvrtc.so.12", "");
  test_write(installed, "extras/CUPTI/lib64/libcupti.so.12", "");
  test_write(wheels, "include/cuda_fp16.h", "");
  test_write(wheels, "include/cccl/cub/cub.cuh", "");
  Toolkit toolkit;
  assert_true(toolkit_at(&toolkit, test_arena, installed));
  assert_int_equal(toolkit.major, 12);
  assert_string_equal(toolkit.cccl, toolkit.include);
  assert_true(text_ends_with(toolkit.cupti, "/extras/CUPTI/lib64/libcupti.so.12"));
  assert_false(toolkit_at(&toolkit, test_arena, wheels));
  test_write(wheels, "lib/libnvrtc.so.13", "");
  assert_true(toolkit_at(&toolkit, test_arena, wheels));
  assert_true(text_ends_with(toolkit.cccl, "/include/cccl"));
  assert_null(toolkit.cupti);
}

TEST(says_why_the_toolkit_in_cuda_home_cannot_be_loaded) {
  const char *root = test_folder(), *before = getenv("CUDA_HOME");
  test_write(root, "include/cuda_fp16.h", "");
  test_write(root, "lib/libnvrtc.so.13", "");
  before = text_copy(test_arena, before ? before : "");
  setenv("CUDA_HOME", root, true);
  Compiler *compiler = compiler_start((Texts){0}, false, &test_error);
  setenv("CUDA_HOME", before, true);
  assert_ok(compiler);
  CompileRequest request = request_for("k", kernel);
  Compiled out;
  assert_fails(receive_reply(&out, send_request(compiler, &request), &request),
               "cannot load NVRTC");
  assert_contains(test_error.message, "libnvrtc.so.13");
  compiler_stop(compiler);
}

TEST(no_damaged_reply_gives_a_binary_that_misleads) {
  CompileRequest request = request_for("k", kernel);
  Binary binary = compile_request(&request).binary;
  binary.ptx = "ptx";
  binary.cubin = str_of("cubin");
  Str whole = wire_write_binary(test_arena, &binary);
  Rng rng = {1};
  for (int round = 0; round < 2000; round++) {
    size_t size = round % 4 ? whole.size : rng_below(&rng, whole.size) + 1;
    char *damaged = arena_copy(test_arena, whole.data, size);
    damaged[rng_below(&rng, size)] = "0159-\"{}[],"[rng_below(&rng, 12)];
    Compiled out;
    if (!wire_read_reply(&out.binary, &out.finding, test_arena, (Str){damaged, size}, &request,
                         &test_error))
      continue;
    assert_int_equal(out.binary.entries.count, 1);
    const Entry *entry = &out.binary.entries.items[0];
    assert_true(entry->registers >= 0 && entry->shared_bytes >= 0);
    for (size_t i = 0; i < entry->params.count; i++)
      if (entry->params.items[i].kind == PARAM_POINTER)
        assert_int_equal(entry->params.items[i].size, 8);
  }
}

static Digest key(int number) {
  return (Digest){{(char)('a' + number)}};
}

TEST(the_cache_drops_what_was_unused_for_longest) {
  Cache cache = {.capacity = 10000};
  Str reply = str_of(text_format(test_arena, "%1800d", 7)), got;
  for (int i = 0; i < 5; i++) cache_put(&cache, key(i), reply);
  assert_true(cache_get(&got, &cache, key(0)) && str_equal(got, reply));
  cache_put(&cache, key(5), reply);
  cache_put(&cache, key(6), str_of(text_format(test_arena, "%9000d", 7)));
  for (int i = 0; i < 7; i++) assert_int_equal(cache_get(&got, &cache, key(i)), i != 1 && i != 6);
  cache_free(&cache);
}
