#include "eval/pool/nats/wire.h"

#include <stdio.h>
#include <string.h>

#include "base/unicode.h"
#include "eval/pool/protocol.h"

WorkerInfo worker_info_begin(void) {
  return (WorkerInfo){.version = KERNELITE_VERSION, .protocol = QUEUE_PROTOCOL};
}

bool worker_info_is_compatible(const WorkerInfo *info) {
  return info->protocol == QUEUE_PROTOCOL && text_equal(info->version, KERNELITE_VERSION);
}

enum { MOST_SLOTS = 1024 };

static Str encode(Arena *arena, const cJSON *json, Str body) {
  Buffer message = envelope_begin(arena, json);
  buffer_append(&message, body);
  return buffer_str(&message);
}

// NULL if it is no JSON, which then lacks every member.
static const cJSON *decode(Arena *arena, Str message) {
  Error ignored;
  return json_parse(arena, (Source){"", message.data}, &ignored);
}

static bool refuse(const char *what, Error *err) {
  return FAIL(err, ERROR_ENVIRONMENT, "%s on the queue makes no sense", what);
}

// These become parts of subjects.
static bool read_hex(char *out, size_t size, const cJSON *json, const char *key) {
  const char *text = json_string(json, key, "");
  if (strlen(text) != size - 1 || strspn(text, "0123456789abcdef") != size - 1) return false;
  memcpy(out, text, size);
  return true;
}

#define READ_HEX(field, json, key) read_hex((field).hex, sizeof(field).hex, json, key)

static void read_label(char *out, size_t size, const cJSON *json, const char *key) {
  SCOPED Arena arena = {0};
  const char *text = json_string(json, key, "");
  Str line = {text, strcspn(text, "\n")};
  const char *shown = unicode_printable(&arena, str_copy(&arena, line));
  snprintf(out, size, "%s", unicode_truncate(&arena, shown, size - sizeof "…"));
}

static bool read_below(int *out, const cJSON *json, const char *key, int bound) {
  int64_t value = json_integer(json, key, -1);
  *out = value >= 0 && value < bound ? (int)value : 0;
  return *out == value;
}

static bool read_beat(double *out, const cJSON *json) {
  *out = json_number(json, "beat", 0);
  return *out >= LEAST_BEAT && *out <= MOST_BEAT;
}

bool blob_name_equal(BlobName a, BlobName b) {
  return a.size == b.size && text_equal(a.digest.hex, b.digest.hex);
}

static void write_blob(cJSON *json, const char *key, BlobName name) {
  if (!name.size) return;
  cJSON *blob = cJSON_AddObjectToObject(json, key);
  cJSON_AddStringToObject(blob, "digest", name.digest.hex);
  cJSON_AddNumberToObject(blob, "size", (double)name.size);
}

static bool read_blob(BlobName *out, const cJSON *json, const char *key) {
  const cJSON *blob = json_get(json, key);
  *out = (BlobName){.size = (size_t)json_integer(blob, "size", 0)};
  return !blob ||
         (READ_HEX(out->digest, blob, "digest") && out->size && out->size <= MESSAGE_LIMIT);
}

static bool read_body(InlineOrBlob *out, Arena *arena, const cJSON *json, Str message) {
  Str body = envelope_body(message);
  out->bytes = (Str){arena_copy(arena, body.data, body.size), body.size};
  return read_blob(&out->stored, json, "stored");
}

// Every version must be able to read this one, so its members may only be added to.
Str worker_info_encode(Arena *arena, const WorkerInfo *info) {
  cJSON *json = json_new_object(arena);
  cJSON_AddStringToObject(json, "id", info->id.hex);
  cJSON_AddStringToObject(json, "name", info->name);
  cJSON_AddStringToObject(json, "version", info->version);
  cJSON_AddNumberToObject(json, "protocol", info->protocol);
  cJSON_AddStringToObject(json, "device", info->device.id);
  cJSON_AddBoolToObject(json, "measured", info->device.measured);
  chip_to_json(cJSON_AddObjectToObject(json, "chip"), &info->device.chip);
  cJSON_AddNumberToObject(json, "slots", info->slots);
  cJSON_AddBoolToObject(json, "python", info->python);
  cJSON_AddNumberToObject(json, "beat", info->beat);
  return encode(arena, json, str_of(""));
}

static bool read_device(DeviceInfo *out, const cJSON *json) {
  const cJSON *chip = json_get(json, "chip");
  *out = (DeviceInfo){.measured = json_is_true(json, "measured"), .chip = chip_from_json(chip)};
  read_label(out->id, sizeof out->id, json, "device");
  read_label(out->chip.name, sizeof out->chip.name, chip, "name");
  return out->measured != text_starts_with(out->id, "sim:") && out->chip.sm_count > 0;
}

bool worker_info_decode(WorkerInfo *out, Str message, Error *err) {
  SCOPED Arena scratch = {0};
  const cJSON *json = decode(&scratch, message);
  *out = (WorkerInfo){.python = json_is_true(json, "python")};
  read_label(out->name, sizeof out->name, json, "name");
  read_label(out->version, sizeof out->version, json, "version");
  bool ok = READ_HEX(out->id, json, "id") &&
            read_below(&out->protocol, json, "protocol", INT32_MAX) &&
            read_device(&out->device, json) && read_below(&out->slots, json, "slots", MOST_SLOTS) &&
            out->slots > 0 && read_beat(&out->beat, json);
  return ok || refuse("a worker's answer to the roll call", err);
}

Str job_message_encode(Arena *arena, const JobMessage *job) {
  cJSON *json = json_new_object(arena);
  cJSON_AddStringToObject(json, "client", job->client.hex);
  json_add_u64(json, "number", job->number);
  cJSON_AddBoolToObject(json, "fresh", job->new_process);
  cJSON_AddBoolToObject(json, "no_screen", job->setup.no_screen);
  cJSON_AddBoolToObject(json, "warm_cache", job->setup.warm_cache);
  write_blob(json, "headers", job->setup.headers);
  write_blob(json, "problem", job->problem);
  write_blob(json, "stored", job->job.stored);
  return encode(arena, json, job->job.bytes);
}

bool job_message_decode(JobMessage *out, Arena *arena, Str message, Error *err) {
  SCOPED Arena scratch = {0};
  const cJSON *json = decode(&scratch, message);
  *out = (JobMessage){.number = json_u64(json, "number", 0),
                      .new_process = json_is_true(json, "fresh"),
                      .setup = {.no_screen = json_is_true(json, "no_screen"),
                                .warm_cache = json_is_true(json, "warm_cache")}};
  bool ok = READ_HEX(out->client, json, "client") &&
            read_blob(&out->setup.headers, json, "headers") &&
            read_blob(&out->problem, json, "problem") && out->problem.size &&
            read_body(&out->job, arena, json, message);
  return ok || refuse("a job", err);
}

Str report_encode(Arena *arena, const WorkerReport *report) {
  cJSON *json = json_new_object(arena);
  cJSON_AddNumberToObject(json, "kind", report->kind);
  cJSON_AddStringToObject(json, "worker", report->claim.worker.hex);
  json_add_u64(json, "claim", report->claim.job);
  json_add_u64(json, "order", report->number);
  json_add_u64(json, "step", report->step);
  cJSON_AddStringToObject(json, "name", report->name);
  cJSON_AddNumberToObject(json, "beat", report->beat);
  write_blob(json, "stored", report->body.stored);
  return encode(arena, json, report->body.bytes);
}

bool report_decode(WorkerReport *out, Arena *arena, Str message, Error *err) {
  SCOPED Arena scratch = {0};
  const cJSON *json = decode(&scratch, message);
  int kind;
  bool ok = read_below(&kind, json, "kind", REPORT_KIND_COUNT);
  *out = (WorkerReport){(WorkerReportKind)kind, .claim.job = json_u64(json, "claim", 0),
                        .number = json_u64(json, "order", 0), .step = json_u64(json, "step", 0)};
  read_label(out->name, sizeof out->name, json, "name");
  ok = ok && READ_HEX(out->claim.worker, json, "worker") && read_beat(&out->beat, json) &&
       read_body(&out->body, arena, json, message);
  return ok || refuse("a worker's report", err);
}

Str client_reply_encode(Arena *arena, const ClientReply *answer) {
  cJSON *json = json_new_object(arena);
  cJSON_AddNumberToObject(json, "kind", answer->kind);
  json_add_u64(json, "step", answer->step);
  return encode(arena, json, str_of(""));
}

bool client_reply_decode(ClientReply *out, Str message, Error *err) {
  SCOPED Arena scratch = {0};
  const cJSON *json = decode(&scratch, message);
  int kind;
  bool ok = read_below(&kind, json, "kind", CLIENT_REPLY_KIND_COUNT);
  *out = (ClientReply){(ClientReplyKind)kind, json_u64(json, "step", 0)};
  return ok || refuse("a client's answer", err);
}
