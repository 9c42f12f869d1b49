#include "search/batch/shards.h"

#include <stdlib.h>
#include <string.h>

static long read_count(const char *text, char after) {
  size_t digits = strspn(text, "0123456789");
  return digits && text[digits] == after ? strtol(text, NULL, 10) : 0;
}

bool shard_parse(Shard *out, const char *text, Error *err) {
  long number = read_count(text, '/'), count = number ? read_count(strchr(text, '/') + 1, 0) : 0;
  if (number < 1 || number > count || count > MAX_SHARDS)
    return FAIL(err, ERROR_INPUT,
                "--shard takes I/N, such as 2/8, with I from 1 to N and N up to %d; not `%s`",
                MAX_SHARDS, text);
  *out = (Shard){(int)number, (int)count};
  return true;
}

int shard_owner(Shard shard, SetMembers members, const char *name) {
  if (!shard.count) return 0;
  size_t earlier = 0;
  EACH (member, members) earlier += strcmp(member->name, name) < 0;
  return (int)(earlier % (size_t)shard.count) + 1;
}

static int64_t part_of_first(int64_t shards, int64_t count, int64_t problems, int64_t total) {
  int64_t theirs = shards * (problems / count) + MIN(shards, problems % count);
  return total / problems * theirs + total % problems * theirs / problems;
}

int64_t shard_part(Shard shard, size_t problems, int64_t total) {
  return part_of_first(shard.number, shard.count, (int64_t)problems, total) -
         part_of_first(shard.number - 1, shard.count, (int64_t)problems, total);
}

const Manifest *shards_find(Manifests shards, int number) {
  EACH (shard, shards)
    if (shard->shard.number == number) return shard;
  return NULL;
}

static bool lacks_shards(Manifests shards) {
  return shards.count < (size_t)shards.items[0].shard.count;
}

static bool overlap(Manifests a, Manifests b) {
  if (a.items[0].shard.count != b.items[0].shard.count) return false;
  for (size_t i = 0; i < b.count; i++)
    if (shards_find(a, b.items[i].shard.number)) return true;
  return false;
}

static bool seem_to_belong_together(Manifests a, Manifests b) {
  return lacks_shards(a) && lacks_shards(b) && !overlap(a, b);
}

static bool check_match(const Manifest *a, const Manifest *b, Error *err) {
  SCOPED Arena arena = {0};
  Difference difference;
  return !manifests_differ(&difference, &arena, a, b) ||
         FAIL(err, ERROR_INPUT, "shards do not match: %s was run %s, but %s %s",
              manifest_path(&arena, a), difference.first, manifest_path(&arena, b),
              difference.second);
}

bool batches_add(Batches *batches, Arena *arena, const char *folder, Error *err) {
  Manifests found;
  if (!manifests_read(&found, arena, folder, err)) return false;
  if (!found.count) return FAIL(err, ERROR_INPUT, "%s holds no batch", folder);
  for (size_t i = 1; i < found.count; i++)
    if (!check_match(&found.items[0], &found.items[i], err)) return false;
  EACH (batch, *batches) {
    Error apart;
    if (!seem_to_belong_together(*batch, found) || !check_match(batch->items, found.items, &apart))
      continue;
    for (size_t j = 0; j < found.count; j++) PUSH(arena, *batch, found.items[j]);
    return true;
  }
  PUSH(arena, *batches, found);
  return true;
}

bool batches_check(Batches batches, Error *err) {
  for (size_t i = 0; i < batches.count; i++) {
    for (size_t j = i + 1; j < batches.count; j++) {
      Manifests a = batches.items[i], b = batches.items[j];
      if (seem_to_belong_together(a, b) && !check_match(a.items, b.items, err)) return false;
    }
  }
  return true;
}
