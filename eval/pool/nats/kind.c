#include "eval/pool/nats/kind.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"

static Texts words_of(Arena *arena, const char *text) {
  static const char *const brands[] = {"nvidia", "geforce", "tesla"};
  char *lower = text_copy(arena, text);
  for (char *c = lower; *c; c++)
    *c = (char)(isascii(*c) && isalnum(*c) ? tolower((unsigned char)*c) : ' ');
  Texts words = {0};
  for (Str word, rest = str_of(lower); str_split(&word, &rest, ' ');)
    if (word.size && !IS_AMONG(word, brands)) PUSH(arena, words, str_copy(arena, word));
  return words;
}

const char *kind_name(Arena *arena, const DeviceInfo *device) {
  if (!device->measured) return text_copy(arena, device->id);
  Texts words = words_of(arena, device->chip.name);
  return words.count ? texts_join(arena, words, "-") : "gpu";
}

bool kind_includes(const DeviceInfo *kind, const WorkerInfo *worker) {
  const Chip *chip = &worker->device.chip;
  return worker_info_is_compatible(worker) && kind->measured == worker->device.measured &&
         text_equal(kind->chip.name, chip->name) && kind->chip.sm_count == chip->sm_count;
}

WorkerInfos kinds_on_offer(Arena *arena, WorkerInfos workers) {
  WorkerInfos kinds = {0};
  EACH (worker, workers) {
    bool is_new = worker_info_is_compatible(worker);
    EACH (kind, kinds) is_new &= !kind_includes(&kind->device, worker);
    if (is_new) PUSH(arena, kinds, *worker);
  }
  return kinds;
}

const char *kinds_passed_over(Arena *arena, WorkerInfos workers) {
  Texts versions = {0};
  EACH (worker, workers) {
    if (!worker_info_is_compatible(worker))
      texts_add_once(&versions, arena,
                     text_format(arena, "%s (protocol %d)", worker->version, worker->protocol));
  }
  if (!versions.count) return NULL;
  return text_format(arena, "workers of kernelite %s are passed over: this is %s (protocol %d)",
                     texts_join(arena, versions, " and "), KERNELITE_VERSION, QUEUE_PROTOCOL);
}

// The number of SMs counts as a last word, "132sm", for GPUs that differ in nothing else.
static bool has_words(Arena *arena, const Chip *chip, const char *name) {
  const char *rest = texts_join(arena, words_of(arena, name), "");
  if (!*rest) return false;
  Texts words = words_of(arena, text_format(arena, "%s %dsm", chip->name, chip->sm_count));
  EACH_VALUE (word, words)
    if (text_starts_with(rest, word)) rest += strlen(word);
  return !*rest;
}

static bool may_mean(Arena *arena, const DeviceInfo *device, const char *name) {
  if (text_equal(name, "auto") || text_equal(name, device->measured ? "cuda" : "sim")) return true;
  return device->measured && has_words(arena, &device->chip, name);
}

WorkerInfos kinds_named(Arena *arena, WorkerInfos kinds, const char *name) {
  WorkerInfos exact = {0}, others = {0};
  EACH (kind, kinds) {
    const DeviceInfo *device = &kind->device;
    if (strcasecmp(kind_name(arena, device), name) == 0)
      PUSH(arena, exact, *kind);
    else if (may_mean(arena, device, name))
      PUSH(arena, others, *kind);
  }
  return exact.count ? exact : others;
}

Texts kinds_names(Arena *arena, WorkerInfos kinds) {
  Texts names = {0};
  EACH (kind, kinds) {
    const DeviceInfo *device = &kind->device;
    const char *name = kind_name(arena, device);
    if (kinds_named(arena, kinds, name).count > 1)
      name = text_format(arena, "%s-%dsm", name, device->chip.sm_count);
    PUSH(arena, names, name);
  }
  return names;
}

Lane kind_lane(const DeviceInfo *device, bool python) {
  SCOPED Arena arena = {0};
  const char *terms = text_format(&arena, "%s %d %d %d %s", KERNELITE_VERSION, QUEUE_PROTOCOL,
                                  device->measured, device->chip.sm_count, device->chip.name);
  Lane lane;
  snprintf(lane.name, sizeof lane.name, "%016" PRIx64 "%s", hash_u64(str_of(terms)),
           python ? "-python" : "");
  return lane;
}
