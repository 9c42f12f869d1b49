// This release of libnats has no object store, so a blob is a row of messages in a stream.
#include "eval/pool/nats/streams.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/interrupt.h"
#include "eval/pool/nats/dial.h"

#define JOBS "KERNELITE_JOBS"
#define BLOBS "KERNELITE_BLOBS"
#define JOB_SUBJECT "kernelite.job."
#define BLOB_SUBJECT "kernelite.blob."

#define CHUNK_BYTES INLINE_LIMIT
#define NANOSECONDS(seconds) ((int64_t)((seconds)*1e9))

// What nobody needs any more goes after so many seconds.
enum { KEEPING_TIME = 3600 };
enum { MOST_WORKERS = 100000 };

// The sizes of the streams, where the account wants them limited.
enum { MOST_JOB_BYTES = 32 * MIB, MOST_BLOB_BYTES = GIB, LEAST_STREAM_BYTES = 4 * MIB };

// The server's JSStreamMaxStreamBytesExceeded, which libnats 3.4 does not name.
enum { STREAM_OVER_ACCOUNT_LIMIT = 10122 };

static bool fail_call(Link *link, const char *purpose, natsStatus status, Error *err) {
  const char *reason = status == NATS_NO_RESPONDERS
                           ? "it has no JetStream; start it with `nats-server -js`"
                           : dial_reason(status);
  return FAIL(err, ERROR_ENVIRONMENT, "the broker at %s cannot %s: %s", link_url(link), purpose,
              reason);
}

// A call made during an outage would wait for its end.
static bool can_call(const Link *link, Error *err) {
  return interrupt_check(err) &&
         (link_is_up(link) ||
          FAIL(err, ERROR_ENVIRONMENT, "lost the broker at %s", link_url(link)));
}

// An account may have no memory storage, or want a limit on each stream's size within its own.
// False if `code` is no such refusal, or nothing is left to give up.
static bool lower_demands(jsStreamConfig *config, jsErrCode code, int64_t most_bytes) {
  bool too_large = code == JSMemoryResourcesExceededErr || code == JSStorageResourcesExceededErr ||
                   code == JSInsufficientResourcesErr || (int)code == STREAM_OVER_ACCOUNT_LIMIT;
  if (code == JSStreamMaxBytesRequiredErr && config->MaxBytes < 0)
    config->MaxBytes = most_bytes;
  else if (too_large && config->MaxBytes > LEAST_STREAM_BYTES)
    config->MaxBytes /= 2;
  else if (too_large && config->Storage == js_MemoryStorage)
    config->Storage = js_FileStorage, config->MaxBytes = -1;
  else
    return false;
  return true;
}

// A stream of that name with other settings is the operator's, who may want replicas or limits.
static bool add_stream(Link *link, jsStreamConfig config, const char *subjects, int64_t most_bytes,
                       Error *err) {
  config.Subjects = &subjects;
  config.SubjectsLen = 1;
  config.MaxAge = NANOSECONDS(KEEPING_TIME);
  while (can_call(link, err)) {
    jsErrCode code = 0;
    natsStatus status = js_AddStream(NULL, link_jetstream(link), &config, NULL, &code);
    if (status == NATS_OK || code == JSStreamNameExistErr) return true;
    if (!lower_demands(&config, code, most_bytes))
      return fail_call(link, "make a stream", status, err);
  }
  return false;
}

// An account without any may still make a stream in memory, which then takes no message.
static bool has_memory_storage(Link *link) {
  jsAccountInfo *account = NULL;
  bool none = link_is_up(link) &&
              js_GetAccountInfo(&account, link_jetstream(link), NULL, NULL) == NATS_OK &&
              account->Limits.MaxMemory == 0;
  jsAccountInfo_Destroy(account);
  return !none;
}

bool streams_prepare(Link *link, Error *err) {
  if (natsConnection_GetMaxPayload(link_connection(link)) < (int64_t)(2 * INLINE_LIMIT))
    return FAIL(err, ERROR_ENVIRONMENT, "the broker at %s needs a max_payload of %zu KiB or more",
                link_url(link), 2 * INLINE_LIMIT / KIB);
  jsStreamConfig jobs, blobs;
  jsStreamConfig_Init(&jobs);
  jobs.Name = JOBS;
  jobs.Retention = js_WorkQueuePolicy;
  jobs.Storage = has_memory_storage(link) ? js_MemoryStorage : js_FileStorage;
  jsStreamConfig_Init(&blobs);
  blobs.Name = BLOBS;
  blobs.MaxMsgsPerSubject = 1;
  blobs.AllowDirect = true;
  return add_stream(link, jobs, JOB_SUBJECT ">", MOST_JOB_BYTES, err) &&
         add_stream(link, blobs, BLOB_SUBJECT ">", MOST_BLOB_BYTES, err);
}

// Each job has a subject of its own, which must be empty.
void streams_offer(Link *link, Lane lane, uint64_t number, Str message, const char *reply) {
  SCOPED Arena arena = {0};
  const char *subject =
      text_format(&arena, JOB_SUBJECT "%s.%s.%" PRIu64, lane.name, link_id(link).hex, number);
  natsMsg *offer = NULL;
  if (link_is_up(link) &&
      natsMsg_Create(&offer, subject, reply, message.data, (int)message.size) == NATS_OK &&
      natsMsgHeader_Set(offer, "Nats-Expected-Last-Subject-Sequence", "0") == NATS_OK)
    natsConnection_PublishMsg(link_connection(link), offer);
  natsMsg_Destroy(offer);
}

bool streams_check_receipt(Str receipt, Error *err) {
  SCOPED Arena arena = {0};
  const cJSON *error = json_get(json_parse(&arena, (Source){"", receipt.data}, err), "error");
  return !error || json_integer(error, "err_code", 0) == JSStreamWrongLastSequenceErr ||
         FAIL(err, ERROR_ENVIRONMENT, "the broker refuses a job: %s",
              json_string(error, "description", ""));
}

bool streams_prepare_lane(Link *link, Lane lane, double patience, Error *err) {
  if (!can_call(link, err)) return false;
  Arena arena = {0};
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.Durable = lane.name;
  config.FilterSubject = text_format(&arena, JOB_SUBJECT "%s.>", lane.name);
  config.AckPolicy = js_AckExplicit;
  config.AckWait = NANOSECONDS(patience);
  config.MaxAckPending = -1;
  config.MaxWaiting = MOST_WORKERS;
  config.InactiveThreshold = NANOSECONDS(KEEPING_TIME);
  jsErrCode code = 0;
  natsStatus status = js_AddConsumer(NULL, link_jetstream(link), JOBS, &config, NULL, &code);
  arena_free(&arena);
  // Another worker has made it, perhaps with another patience.
  bool exists = code == JSConsumerNameExistErr || code == JSConsumerWQConsumerNotUniqueErr;
  return status == NATS_OK || exists || fail_call(link, "make a consumer", status, err);
}

void streams_pull(Link *link, Lane lane, double seconds, const char *reply) {
  SCOPED Arena arena = {0};
  link_send(
      link, text_format(&arena, "$JS.API.CONSUMER.MSG.NEXT." JOBS ".%s", lane.name), reply,
      str_of(text_format(&arena, "{\"batch\":1,\"expires\":%" PRId64 "}", NANOSECONDS(seconds))));
}

// Its `reply` is $JS.ACK.…STREAM.CONSUMER.… in every version of the broker.
bool streams_job_is_of(const LinkMessage *received, Lane lane) {
  char names[sizeof JOBS + sizeof lane.name + 2];
  snprintf(names, sizeof names, "." JOBS ".%s.", lane.name);
  return !*received->topic && text_starts_with(received->reply, "$JS.ACK.") &&
         strstr(received->reply, names);
}

BlobName blob_name(Str bytes) {
  Hasher hasher = hash_begin();
  hash_add(&hasher, bytes);
  return (BlobName){hash_end(&hasher), bytes.size};
}

static const char *chunk_subject(Arena *arena, BlobName name, size_t offset) {
  return text_format(arena, BLOB_SUBJECT "%s.%zu", name.digest.hex, offset / CHUNK_BYTES);
}

static bool put_chunk(Link *link, const char *subject, Str chunk, Error *err) {
  if (!can_call(link, err)) return false;
  natsStatus status =
      js_Publish(NULL, link_jetstream(link), subject, chunk.data, (int)chunk.size, NULL, NULL);
  return status == NATS_OK || fail_call(link, "store a file", status, err);
}

bool blob_put(Link *link, BlobName name, Str bytes, Error *err) {
  SCOPED Arena arena = {0};
  bool ok = streams_prepare(link, err);
  for (size_t at = 0; ok && at < bytes.size; at += CHUNK_BYTES)
    ok = put_chunk(link, chunk_subject(&arena, name, at),
                   (Str){bytes.data + at, MIN(CHUNK_BYTES, bytes.size - at)}, err);
  return ok;
}

// One of the wrong size is left out, for the digest to notice.
static bool get_chunk(char *out, size_t size, Link *link, const char *subject, Error *err) {
  if (!can_call(link, err)) return false;
  natsMsg *chunk = NULL;
  natsStatus status = js_DirectGetMsg(&chunk, link_jetstream(link), BLOBS, NULL,
                                      &(jsDirectGetMsgOptions){.LastBySubject = subject});
  if (status != NATS_OK) return fail_call(link, "give a file", status, err);
  if ((size_t)natsMsg_GetDataLength(chunk) == size) memcpy(out, natsMsg_GetData(chunk), size);
  natsMsg_Destroy(chunk);
  return true;
}

bool blob_get(Str *out, Arena *arena, Link *link, BlobName name, Error *err) {
  char *bytes = NEW(arena, char, name.size + 1);
  for (size_t at = 0; at < name.size; at += CHUNK_BYTES)
    if (!get_chunk(bytes + at, MIN(CHUNK_BYTES, name.size - at), link,
                   chunk_subject(arena, name, at), err))
      return false;
  *out = (Str){bytes, name.size};
  return blob_name_equal(blob_name(*out), name) ||
         FAIL(err, ERROR_ENVIRONMENT, "a file from the broker at %s does not match its hash",
              link_url(link));
}
