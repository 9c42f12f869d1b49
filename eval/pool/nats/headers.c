// The blob is an envelope: {"folders": N, "sizes": [SIZE, …]}, and for each file a name such as
// 0/cute/layout.hpp, a NUL and its bytes. The names are not in the JSON, as they need not be UTF-8.
#include "eval/pool/nats/headers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "eval/pool/protocol.h"

enum { MAX_FOLDERS = 1024 };

typedef struct {
  Arena *arena;
  Texts roots; // real paths
  Texts above; // the same, of the folders that are being read
  cJSON *sizes;
  size_t count;
  Buffer bytes;
} Packer;

static bool is_inside(const Packer *packer, const char *real) {
  for (size_t i = 0; real && i < packer->roots.count; i++)
    if (path_is_within(real, packer->roots.items[i])) return true;
  return false;
}

static bool too_much(const char *path, Error *err) {
  return FAIL(err, ERROR_INPUT,
              "%s: --include can send workers at most %d files and %zu MiB, %d folders deep", path,
              HEADERS_MAX_FILES, HEADERS_MAX_BYTES / MIB, HEADERS_MAX_DEPTH);
}

static bool pack_file(Packer *packer, const char *path, const char *name, Error *err) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return true;
  buffer_append(&packer->bytes, (Str){name, strlen(name) + 1});
  if (++packer->count > HEADERS_MAX_FILES ||
      packer->bytes.size + (size_t)status.st_size > HEADERS_MAX_BYTES)
    return too_much(path, err);
  Str content;
  if (!file_read(&content, packer->arena, path, HEADERS_MAX_BYTES - packer->bytes.size, err))
    return false;
  cJSON_AddItemToArray(packer->sizes, cJSON_CreateNumber((double)content.size));
  buffer_append(&packer->bytes, content);
  return true;
}

static bool pack(Packer *packer, const char *path, const char *name, Error *err) {
  Arena *arena = packer->arena;
  const char *real = path_real(arena, path);
  if (!is_inside(packer, real) || texts_contain(packer->above, real)) return true;
  if (!folder_exists(path)) return pack_file(packer, path, name, err);
  if (packer->above.count == HEADERS_MAX_DEPTH) return too_much(path, err);
  Texts entries;
  bool ok = folder_list(&entries, arena, path, err);
  PUSH(arena, packer->above, real);
  for (size_t i = 0; ok && i < entries.count; i++)
    ok = pack(packer, path_join(arena, path, entries.items[i]),
              path_join(arena, name, entries.items[i]), err);
  packer->above.count--;
  return ok;
}

static bool pack_folders(Packer *packer, Texts folders, Error *err) {
  EACH_VALUE (folder, folders) {
    const char *root = path_real(packer->arena, folder);
    if (!root || !folder_exists(root))
      return FAIL(err, ERROR_INPUT, "%s is no folder of headers", folder);
    PUSH(packer->arena, packer->roots, root);
  }
  for (size_t i = 0; i < folders.count; i++)
    if (!pack(packer, folders.items[i], text_format(packer->arena, "%zu", i), err)) return false;
  return true;
}

bool headers_pack(Str *out, Arena *arena, Texts folders, Error *err) {
  SCOPED Arena scratch = {0};
  cJSON *json = json_new_object(&scratch);
  cJSON_AddNumberToObject(json, "folders", (double)folders.count);
  Packer packer = {&scratch, .sizes = cJSON_AddArrayToObject(json, "sizes"),
                   .bytes.arena = &scratch};
  bool ok = pack_folders(&packer, folders, err);
  Buffer packed = envelope_begin(arena, json);
  if (ok) buffer_append(&packed, buffer_str(&packer.bytes));
  *out = buffer_str(&packed);
  return ok;
}

// With no part that starts with a dot, it cannot lead out of its folder.
static bool is_plain_path(Str name) {
  size_t depth = 0;
  for (Str part, rest = name; str_split(&part, &rest, '/'); depth++)
    if (!part.size || *part.data == '.') return false;
  return depth >= 2 && depth <= HEADERS_MAX_DEPTH + 1 && name.data[name.size - 1] != '/';
}

static bool refuse(Error *err) {
  return FAIL(err, ERROR_ENVIRONMENT, "the headers on the queue make no sense");
}

// file_write waits for the disk, which takes seconds over a library's thousands of files.
static bool write_copy(const char *path, Str content, Error *err) {
  FILE *file = fopen(path, "we");
  if (!file) return FAIL_ERRNO(err, "cannot write %s", path);
  bool whole = fwrite(content.data, 1, content.size, file) == content.size;
  return (fclose(file) == 0 && whole) || FAIL_ERRNO(err, "cannot write %s", path);
}

static bool unpack_files(Arena *arena, const char *root, const cJSON *sizes, Str rest, Error *err) {
  if (!cJSON_IsArray(sizes) || cJSON_GetArraySize(sizes) > HEADERS_MAX_FILES ||
      rest.size > HEADERS_MAX_BYTES)
    return refuse(err);
  JSON_EACH (size, sizes) {
    Str name, content;
    if (!str_split(&name, &rest, '\0') || !is_plain_path(name) ||
        !envelope_take(&content, &rest, size))
      return refuse(err);
    const char *path = path_join(arena, root, str_copy(arena, name));
    if (!folder_create(path_folder(arena, path), err) || !write_copy(path, content, err))
      return false;
  }
  return true;
}

bool headers_unpack(Texts *out, Arena *arena, Str packed, Error *err) {
  const cJSON *json = json_parse(arena, (Source){"", packed.data}, err);
  int64_t count = json_integer(json, "folders", 0);
  if (count < 1 || count > MAX_FOLDERS) return refuse(err);
  const char *root = folder_create_temporary(arena, err);
  *out = (Texts){0};
  for (int i = 0; root && i < count; i++) {
    PUSH(arena, *out, text_format(arena, "%s/%d", root, i));
    if (!folder_create(out->items[i], err)) return false;
  }
  return root && unpack_files(arena, root, json_get(json, "sizes"), envelope_body(packed), err);
}
