// wire.h: the messages between a queue's clients and its workers. Each is an envelope.
//
//   client: roll call    every worker: WorkerInfo
//   client: Order        the worker that pulls it: Report, on each change and each heartbeat
//   client: Answer, to each Report
//
// One job goes by four names:
//
//   Errand  the client's record of it        Claim   one worker's hold on it
//   Order   its message in the queue         Ticket  that worker's record of it
//
// The decoders copy into the arena, and trust nothing.
#pragma once

#include "base/hash.h"
#include "eval/pool/nats/worker_info.h"
#include "eval/pool/protocol.h"

// Where a client gets reports. A worker gets answers at this word, a dot and the ticket's number.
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
} Body;

// What a worker's pool must have been opened with.
typedef struct {
  bool no_screen, warm_cache;
  BlobName headers;
} PoolSetup;

typedef struct {
  PeerId client;
  uint64_t number; // among the client's
  bool fresh;
  PoolSetup setup;
  BlobName problem;
  Body job; // as job_encode gives it
} Order;

Str order_encode(Arena *arena, const Order *order);
bool order_decode(Order *out, Arena *arena, Str message, Error *err);

typedef enum {
  REPORT_HOLDING,
  REPORT_LACKING,  // the store does not have the blob `body.stored`
  REPORT_RETURNED, // another worker may have the order
  REPORT_DONE,     // the body is as outcome_encode gives it
  REPORT_KIND_COUNT
} ReportKind;

// One worker's hold on one order.
typedef struct {
  PeerId worker;
  uint64_t ticket;
} Claim;

typedef struct {
  ReportKind kind;
  Claim claim;
  uint64_t order;
  uint64_t step; // counts the claim's changes, to tell one from a repeat
  char name[64]; // the worker's
  double beat;
  Body body;
} Report;

Str report_encode(Arena *arena, const Report *report);
bool report_decode(Report *out, Arena *arena, Str message, Error *err);

typedef enum {
  ANSWER_GO,
  ANSWER_ALONE, // go, with no other job beside it
  ANSWER_DROP,  // its result has come, or another worker has it
  ANSWER_KIND_COUNT
} AnswerKind;

typedef struct {
  AnswerKind kind;
  uint64_t step; // of the report that it answers
} Answer;

Str answer_encode(Arena *arena, const Answer *answer);
bool answer_decode(Answer *out, Str message, Error *err);
