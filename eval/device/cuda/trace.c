#include "eval/device/cuda/trace.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/str.h"

#define CUPTI(trace, err, function, ...)                                                           \
  trace_check(trace, (trace)->api.function(__VA_ARGS__), #function, err)

enum { BUFFER_BYTES = 256 << 10, FIRST_VERSION_OF_13 = 130000 };

// Each version of CUPTI writes a record of its own, and since 12.0 each begins as this one does.
typedef CUpti_ActivityKernel9 KernelRecord;

// CUPTI's callbacks take no argument of ours, and may come from a thread of its own.
static struct {
  pthread_mutex_t mutex;
  __typeof__(cuptiActivityGetNextRecord) *next_record;
  Arena arena;
  VEC(Span) spans;
} inbox = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = must_allocate(calloc(1, BUFFER_BYTES));
  *size = BUFFER_BYTES;
  *max_records = 0;
}

static void CUPTIAPI receive_buffer(CUcontext context, uint32_t stream, uint8_t *buffer,
                                    size_t size, size_t valid_size) {
  (void)context, (void)stream, (void)size;
  pthread_mutex_lock(&inbox.mutex);
  CUpti_Activity *record = NULL;
  while (valid_size && inbox.next_record(buffer, valid_size, &record) == CUPTI_SUCCESS) {
    const KernelRecord *kernel = (const KernelRecord *)record;
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    const char *name = kernel->name ? kernel->name : "";
    bool is_copy = text_starts_with(name, "memset") || text_starts_with(name, "memcpy");
    PUSH(&inbox.arena, inbox.spans, (Span){kernel->start, kernel->end, .is_copy = is_copy});
  }
  pthread_mutex_unlock(&inbox.mutex);
  free(buffer);
}

double span_us(Span span) {
  return (double)(span.end - span.start) / 1000;
}

double timeline_us(const Timeline *timeline) {
  Span whole = timeline->spans.items[0];
  for (size_t i = 1; i < timeline->spans.count; i++)
    whole.end = MAX(whole.end, timeline->spans.items[i].end);
  return span_us(whole);
}

bool trace_check(const Trace *trace, CUptiResult result, const char *call, Error *err) {
  if (result == CUPTI_SUCCESS) return true;
  const char *name = NULL;
  trace->api.cuptiGetResultString(result, &name);
  return FAIL(err, ERROR_ENVIRONMENT, "%s failed: %s (%d)", call, name ? name : "an unknown error",
              (int)result);
}

static bool load(Trace *trace, const char *path, Error *err) {
  static const char *const symbols[] = {TRACE_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  if (!path) error_set(err, ERROR_ENVIRONMENT, "the toolkit has no libcupti");
  trace->library = path ? library_open(path, err) : NULL;
  if (trace->library && library_bind(&trace->api, trace->library, symbols, err)) return true;
  error_prefix(err, "times come from CUPTI, so install the toolkit's package cuda-cupti: ");
  return false;
}

static bool suits_driver(Trace *trace, int driver_version, Error *err) {
  uint32_t version;
  if (!CUPTI(trace, err, cuptiGetVersion, &version)) return false;
  int major = version >= FIRST_VERSION_OF_13 ? (int)(version / 10000) : 12;
  if (major <= driver_version / 1000) return true;
  return FAIL(err, ERROR_ENVIRONMENT,
              "the toolkit is CUDA %d, but NVIDIA's driver runs CUDA %d.%d at most; update the "
              "driver, or set CUDA_HOME to an older toolkit",
              major, driver_version / 1000, driver_version % 1000 / 10);
}

bool trace_open(Trace *out, const char *path, int driver_version, Error *err) {
  if (!load(out, path, err) || !suits_driver(out, driver_version, err)) return false;
  library_preload(out->library, "libnvperf_host.so");
  library_preload(out->library, "libnvperf_target.so");
  inbox.next_record = out->api.cuptiActivityGetNextRecord;
  if (CUPTI(out, err, cuptiActivityRegisterCallbacks, lend_buffer, receive_buffer) &&
      trace_enable(out, true, err))
    return true;
  error_prefix(err, "CUPTI cannot time kernels here. It needs a toolkit that knows this GPU and is "
                    "no newer than the driver, no other profiler attached, and on a virtual GPU "
                    "profiling turned on: ");
  return false;
}

bool trace_enable(Trace *trace, bool enable, Error *err) {
  if (enable == trace->enabled) return true;
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  bool ok = enable ? CUPTI(trace, err, cuptiActivityEnable, kind)
                   : CUPTI(trace, err, cuptiActivityDisable, kind) && trace_discard(trace, err);
  if (ok) trace->enabled = enable;
  return ok;
}

static int by_start(const void *a, const void *b) {
  uint64_t first = ((const Span *)a)->start, second = ((const Span *)b)->start;
  return (first > second) - (first < second);
}

static const char *find_flaw(Arena *arena, const Timeline *timeline, size_t expected,
                             bool allows_copies) {
  size_t count = timeline->spans.count, copies = 0;
  EACH (span, timeline->spans) copies += allows_copies && span->is_copy;
  if (expected != TRACE_ANY_NUMBER && (count < expected || count > expected + copies))
    return text_format(arena, "it gave %zu records for %zu kernels", count, expected);
  EACH_VALUE (span, timeline->spans) {
    if (span.start == 0 || span.end <= span.start) return "a record had no time in it";
  }
  return NULL;
}

bool trace_take(Timeline *out, Arena *arena, Trace *trace, size_t expected, bool allows_copies,
                Error *err) {
  size_t dropped = 0;
  if (!CUPTI(trace, err, cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) ||
      !CUPTI(trace, err, cuptiActivityGetNumDroppedRecords, NULL, 0, &dropped))
    return false;
  *out = (Timeline){0};
  pthread_mutex_lock(&inbox.mutex);
  EACH_VALUE (span, inbox.spans) PUSH(arena, out->spans, span);
  arena_free(&inbox.arena);
  inbox.spans = (__typeof__(inbox.spans)){0};
  pthread_mutex_unlock(&inbox.mutex);
  if (out->spans.items) qsort(out->spans.items, out->spans.count, sizeof(Span), by_start);
  out->flaw = dropped ? "it dropped records" : find_flaw(arena, out, expected, allows_copies);
  return true;
}

bool trace_discard(Trace *trace, Error *err) {
  if (!trace->enabled) return true;
  SCOPED Arena arena = {0};
  Timeline timeline;
  return trace_take(&timeline, &arena, trace, 0, false, err);
}
