// activity.c: the stand-in for CUPTI's activity records.
#include "tests/doubles/cupti/activity.h"

#include <string.h>

#pragma GCC visibility push(default)
#include <cupti_activity.h>
#include <cupti_version.h>
#pragma GCC visibility pop

// The newest that these headers are sure to have, which need not be the one that is read.
#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 Record;
#else
typedef CUpti_ActivityKernel9 Record;
#endif

static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static bool enabled;
static uint8_t *held; // the client's buffer that is being filled
static size_t capacity, used, dropped_count;
static long graph_records;

bool activity_is_enabled(void) {
  return enabled;
}

static void deliver(void) {
  if (held) return_buffer(NULL, 0, held, capacity, used);
  held = NULL;
}

static void append(const Record *record) {
  if (used + sizeof *record > capacity) deliver();
  if (!held) {
    size_t max_records;
    request_buffer(&held, &capacity, &max_records);
    REQUIRE(held && (uintptr_t)held % 8 == 0 && capacity >= sizeof *record && max_records == 0);
    used = 0;
  }
  memcpy(held + used, record, sizeof *record);
  used += sizeof *record;
}

static void observe(const KernelEvent *event) {
  const Settings *settings = stand_in_settings();
  Record record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                   .start = event->start,
                   .end = event->end,
                   .name = event->name};
  long number = event->in_graph ? graph_records++ : INT32_MAX;
  if (number < settings->zero_records) record.start = record.end = 0;
  if (number < settings->dropped_records)
    dropped_count++;
  else if (number >= settings->missing_records)
    append(&record);
}

CUptiResult cuptiGetVersion(uint32_t *version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
  bool known = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  *str = known ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES" : NULL;
  return known ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  REQUIRE(funcBufferRequested && funcBufferCompleted);
  request_buffer = funcBufferRequested;
  return_buffer = funcBufferCompleted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  REQUIRE(kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && request_buffer);
  if (stand_in_settings()->trace_error) return (CUptiResult)stand_in_settings()->trace_error;
  enabled = true;
  stand_in_observe(observe);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  REQUIRE(kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  enabled = false;
  stand_in_observe(NULL);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  REQUIRE(request_buffer && (flag == 0 || flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  REQUIRE(stand_in_is_idle()); // or a record would come without its end
  deliver();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
  REQUIRE(buffer && record);
  uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : buffer;
  if (next >= buffer + validBufferSizeBytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = (CUpti_Activity *)next;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId,
                                              size_t *dropped) {
  REQUIRE(!context && !streamId && dropped);
  *dropped = dropped_count;
  dropped_count = 0;
  return CUPTI_SUCCESS;
}
