// wire.h: the messages between a queue's clients and its workers. Each is an envelope.
//
//   client: roll call      every worker: WorkerInfo
//   client: JobMessage     the worker that pulls it: WorkerReport, on each change and heartbeat
//   client: ClientReply, to each report
//
// A job is a PendingJob in its client, a JobMessage in the queue and a WorkerJob in a worker.
//
// The decoders copy into the arena, and trust nothing.
#pragma once

#include "base/hash.h"
#include "eval/device/device.h"
#include "eval/pool/protocol.h"

// Raise it when a message of wire.h or protocol.h changes. Only programs of one version and
// protocol share jobs.
enum { QUEUE_PROTOCOL = 1 };

// A peer is given up for dead after so many heartbeats of silence.
enum { BEATS_PER_LEASE = 5 };
#define LEAST_BEAT 0.1
#define MOST_BEAT 600.0

// Names one connection, at random.
typedef struct {
  char hex[17];
} PeerId;

typedef struct {
  PeerId id;
  char name[64], version[32];
  int protocol;
  DeviceInfo device;
  int slots;   // how many jobs it runs at once
  bool python; // it has leave to run a problem's Python
  double beat; // seconds between heartbeats
} WorkerInfo;

typedef VEC(WorkerInfo) WorkerInfos;

// With this program's version and protocol, and nothing else.
WorkerInfo worker_info_begin(void);
bool worker_info_is_compatible(const WorkerInfo *info);

// Where a client gets reports. A worker gets answers at this word, a dot and the job's number.
#define REPORT_TOPIC "report"

Str worker_info_encode(Arena *arena, const WorkerInfo *info);
bool worker_info_decode(WorkerInfo *out, Str message, Error *err);

// Bytes in the broker's store. A zeroed name is that of nothing.
typedef struct {
  Digest digest;
  size_t size;
} BlobName;

bool blob_name_equal(BlobName a, BlobName b);

// A body of more than this goes through the store.
#define INLINE_LIMIT (256 * KIB)

typedef struct {
  Str bytes;
  BlobName stored; // in place of the bytes, if it has a size
} InlineOrBlob;

// What a worker's pool must have been opened with.
typedef struct {
  bool no_screen, warm_cache;
  BlobName headers;
} PoolSetup;

typedef struct {
  PeerId client;
  uint64_t number; // among the client's
  bool new_process;
  PoolSetup setup;
  BlobName problem;
  InlineOrBlob job; // as job_encode gives it
} JobMessage;

Str job_message_encode(Arena *arena, const JobMessage *job);
bool job_message_decode(JobMessage *out, Arena *arena, Str message, Error *err);

typedef enum {
  REPORT_HOLDING,
  REPORT_LACKING,  // the store does not have the blob `body.stored`
  REPORT_RETURNED, // another worker may have the job
  REPORT_DONE,     // the body is as runner_reply_encode gives it
  REPORT_KIND_COUNT
} WorkerReportKind;

// One worker's hold on one job.
typedef struct {
  PeerId worker;
  uint64_t job; // the number of the worker's WorkerJob
} Claim;

typedef struct {
  WorkerReportKind kind;
  Claim claim;
  uint64_t number; // of the client's job
  uint64_t step;   // counts the claim's changes, to tell one from a repeat
  char name[64];   // the worker's
  double beat;
  InlineOrBlob body;
} WorkerReport;

Str report_encode(Arena *arena, const WorkerReport *report);
bool report_decode(WorkerReport *out, Arena *arena, Str message, Error *err);

typedef enum {
  CLIENT_REPLY_GO,
  CLIENT_REPLY_ALONE, // go, with no other job beside it
  CLIENT_REPLY_DROP,  // its result has come, or another worker has it
  CLIENT_REPLY_KIND_COUNT
} ClientReplyKind;

typedef struct {
  ClientReplyKind kind;
  uint64_t step; // of the report that it answers
} ClientReply;

Str client_reply_encode(Arena *arena, const ClientReply *answer);
bool client_reply_decode(ClientReply *out, Str message, Error *err);
