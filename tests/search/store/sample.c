#include "tests/search/store/sample.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/rng.h"

static void close_store(void *store) {
  store_close(store);
}

Store *sample_open(const char *folder, StoreMode mode) {
  Store *store = store_open(folder, mode, &test_error);
  assert_ok(store);
  arena_defer(test_arena, close_store, store);
  return store;
}

// It hardly compresses, so that packs fill.
static const char *text_of(Arena *arena, int64_t number, size_t size) {
  char *text = NEW(arena, char, size + 1);
  for (size_t i = 0; i < size; i++) text[i] = (char)('!' + rng_at(number, i) % 90);
  return text;
}

bool sample_step(Store *store, int64_t number, size_t text_size, Error *err) {
  Arena arena = {0};
  const char *text = text_of(&arena, number, text_size);
  cJSON *event = json_new_object(&arena);
  cJSON_AddNumberToObject(event, "number", number);
  cJSON_AddNumberToObject(event, "size", text_size);
  const char *name = text_format(&arena, "step %" PRId64, number);
  StoreKey reply = store_put_text(store, text), kernel = store_put_text(store, name), none = {0};
  cJSON_AddStringToObject(event, "text", reply.hex);
  store_append(store, event);
  StoreFile files[] = {{"reply.md", &reply}, {"kernel.cu", &kernel}, {"absent", &none}};
  int64_t parents[] = {number - 1, number / 2};
  StoreCandidate candidate = {number, name, parents, number ? 2 : 0, files, COUNT(files)};
  store_commit(store, &candidate);
  arena_free(&arena);
  return store_flush(store, err);
}

void sample_extend(const char *folder, int64_t first, int64_t end, size_t text_size) {
  Store *store = store_open(folder, STORE_WRITE, &test_error);
  assert_ok(store);
  for (int64_t i = first; i < end; i++) assert_ok(sample_step(store, i, text_size, &test_error));
  store_close(store);
}

typedef struct {
  Store *store;
  int64_t count;
} Tally;

static bool check_step(void *context, const cJSON *event, Error *err) {
  Tally *tally = context;
  Arena arena = {0};
  assert_int_equal(json_integer(event, "number", -1), tally->count);
  const char *want = text_of(&arena, tally->count, json_integer(event, "size", 0));
  const char *text = store_get_text(&arena, tally->store, json_string(event, "text", ""), err);
  bool ok = text;
  if (ok) assert_string_equal(text, want);
  assert_true(store_has_commit(tally->store, tally->count++));
  arena_free(&arena);
  return ok;
}

int64_t sample_count(Store *store) {
  Tally tally = {.store = store};
  assert_ok(store_replay(store, check_step, &tally, &test_error));
  return tally.count;
}

const char *sample_git(const char *folder, const char *arguments) {
  const char *command =
      text_format(test_arena, "GIT_CONFIG_GLOBAL=/dev/null git -C '%s' %s 2>&1", folder, arguments);
  FILE *git = popen(command, "re");
  assert_non_null(git);
  Buffer output = {.arena = test_arena};
  for (int c; (c = fgetc(git)) != EOF;) buffer_putc(&output, (char)c);
  if (pclose(git) != 0) FAIL_TEST("%s failed:\n%s", command, buffer_text(&output));
  return buffer_text(&output);
}
