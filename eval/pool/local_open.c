#include "eval/pool/local_open.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "eval/lang/cuda/toolkit.h"
#include "eval/pool/clocks.h"
#include "eval/pool/local.h"

// Each runner holds its own answers, so past this many the memory costs more than the cores give.
enum { MOST_RUNNERS_BY_DEFAULT = 16 };

// "0,2": no more than there are slots, and none twice.
static bool parse_ordinals(LocalPool *pool, const char *list) {
  for (Str digits, rest = str_of(list); str_split(&digits, &rest, ',');) {
    if (digits.size < 1 || digits.size > 4 || strspn(digits.data, "0123456789") < digits.size)
      return false;
    int ordinal = (int)strtol(digits.data, NULL, 10);
    EACH_VALUE (gpu, pool->gpus)
      if (gpu == ordinal) return false;
    PUSH(&pool->base.arena, pool->gpus, ordinal);
  }
  return pool->gpus.count >= 1 && pool->gpus.count <= POOL_MAX_RUNNERS;
}

static bool parse_device(LocalPool *pool, const char *device, Error *err) {
  const char *colon = strchr(device, ':');
  Str kind = colon ? str_between(device, colon) : str_of(device);
  if (str_is(kind, "sim")) {
    pool->runner_config.chip = colon ? text_copy(&pool->base.arena, colon + 1) : NULL;
    return true;
  }
  const char *list = colon && !text_equal(colon, ":all") ? colon + 1 : "0";
  return ((str_is(kind, "cuda") || text_equal(device, "auto")) && parse_ordinals(pool, list)) ||
         FAIL(err, ERROR_INPUT,
              "`%s` is no device; use auto, cuda, cuda:N, cuda:N,N…, cuda:all, sim or sim:CHIP",
              device);
}

static bool await_ready(RunnerReady *out, LocalPool *pool, RunnerSlot *slot, Error *err) {
  Str message;
  if (!runner_wait(&message, &slot->runner, clock_now() + READY_SECONDS, err) ||
      !runner_ready_decode(out, &pool->base.arena, message, err))
    return false;
  slot->is_ready = true;
  if (out->failed) runner_stop(&slot->runner);
  return true;
}

static bool start_first_runner(RunnerReady *out, LocalPool *pool, Error *err) {
  return local_start_runner(pool, pool->slots, err) && await_ready(out, pool, pool->slots, err);
}

static bool hold_clocks(LocalPool *pool, const RunnerReady *ready, Error *err) {
  int mhz = pool->runner_config.clock_mhz;
  if (mhz && !ready->device.measured) return FAIL(err, ERROR_INPUT, "--lock-clocks needs a GPU");
  return !mhz || clocks_lock(&pool->base.arena, ready->uuid, mhz, err);
}

// Times from different models could not be compared.
static bool open_other_gpus(LocalPool *pool, Error *err) {
  for (size_t i = 1; i < pool->gpus.count; i++)
    if (!local_start_runner(pool, &pool->slots[i], err)) return false;
  for (size_t i = 1; i < pool->gpus.count; i++) {
    RunnerReady other;
    if (!await_ready(&other, pool, &pool->slots[i], err)) return false;
    if (other.failed) return FAIL(err, other.error.kind, "%s", other.error.message);
    const Chip *first = &pool->base.device.chip, *chip = &other.device.chip;
    if (!text_equal(chip->name, first->name) || chip->sm_count != first->sm_count)
      return FAIL(err, ERROR_INPUT, "%s is a %s, but %s is a %s; name GPUs of one model",
                  pool->base.device.id, first->name, other.device.id, chip->name);
    if (!hold_clocks(pool, &other, err)) return false;
  }
  return true;
}

static bool open_device(LocalPool *pool, const char *device, bool all_gpus, Error *err) {
  bool is_auto = text_equal(device, "auto");
  RunnerReady ready;
  if (!start_first_runner(&ready, pool, err)) return false;
  const char *why_no_gpu = NULL;
  if (is_auto && ready.no_gpu) {
    why_no_gpu = text_copy(&pool->base.arena, ready.error.message);
    pool->gpus.count = 0;
    if (!start_first_runner(&ready, pool, err)) return false;
  }
  if (ready.failed)
    return FAIL(err, ready.no_gpu ? ERROR_ENVIRONMENT : ready.error.kind, "%s%s",
                ready.error.message,
                pool->gpus.count ? "\n`--device sim` works without a GPU" : "");
  pool->base.device = ready.device;
  pool->runner_config.bandwidth = ready.device.chip.bandwidth;
  if (why_no_gpu)
    pool_add_notice(&pool->base, "no GPU (%s), so using the simulator %s: times are modelled",
                    why_no_gpu, ready.device.id);
  else if (is_auto && !all_gpus)
    pool_add_notice(&pool->base, "using the GPU %s, %s", ready.device.id, ready.device.chip.name);
  all_gpus = is_auto ? all_gpus && !why_no_gpu : text_equal(device, "cuda:all");
  int last = all_gpus ? MIN(ready.gpu_count, POOL_MAX_RUNNERS) - 1 : 0;
  for (int ordinal = 1; ordinal <= last; ordinal++) PUSH(&pool->base.arena, pool->gpus, ordinal);
  return hold_clocks(pool, &ready, err) && open_other_gpus(pool, err);
}

static int count_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Three quarters of the machine's, or of the container's where a cgroup limits it.
static size_t usable_memory(Arena *arena) {
  size_t all = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  Str limit;
  Error ignored;
  if (file_read(&limit, arena, "/sys/fs/cgroup/memory.max", KIB, &ignored) &&
      isdigit((unsigned char)*limit.data))
    all = MIN(all, strtoull(limit.data, NULL, 10));
  return all / 4 * 3;
}

static bool start(LocalPool *pool, const PoolConfig *config, Error *err) {
  const char *device = config->device ? config->device : "auto";
  if (!parse_device(pool, device, err)) return false;
  pool->compiler = compiler_start(config->includes, config->unconfined, err);
  if (!pool->compiler || !open_device(pool, device, config->all_gpus, err)) return false;
  if (pool->runner_config.warm_cache && !pool_mark_warm(&pool->base, err)) return false;
  Texts missing = sandbox_missing_layers(&pool->base.arena);
  for (size_t i = 0; i < missing.count; i++) pool_add_notice(&pool->base, "%s", missing.items[i]);
  const char *passed_over = toolkit_passed_over(&pool->base.arena);
  if (passed_over) pool_add_notice(&pool->base, "%s", passed_over);
  pool->cores = config->runners > 0 ? MIN(config->runners, count_cores()) : count_cores();
  int wanted = config->runners > 0 ? config->runners : MIN(pool->cores, MOST_RUNNERS_BY_DEFAULT);
  // Half of the slots are kept for fresh runners, which start beside those that are idle.
  pool->base.capacity =
      pool->gpus.count ? (int)pool->gpus.count : MIN(wanted, POOL_MAX_RUNNERS / 2);
  pool->memory = usable_memory(&pool->base.arena);
  return true;
}

Pool *pool_open(const PoolConfig *config, Error *err) {
  LocalPool *pool = pool_new(&local_ops, sizeof *pool);
  pool->runner_config.no_screen = config->no_screen;
  pool->runner_config.warm_cache = config->cache && text_equal(config->cache, "warm");
  pool->runner_config.clock_mhz = config->clock_mhz;
  pool->unconfined = config->unconfined;
  pool->base.verify_seconds = config->verify_seconds;
  if (config->python) pool->python = text_copy(&pool->base.arena, config->python);
  if (start(pool, config, err)) return &pool->base;
  pool_close(&pool->base);
  return NULL;
}
