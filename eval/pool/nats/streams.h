// streams.h: what the broker keeps. Jobs wait in a work queue in its memory, and blobs lie on its
// disk. Either may be lost at any time: a client has its own copy of both, and sends them again.
#pragma once

#include "eval/pool/nats/kind.h"
#include "eval/pool/nats/link.h"

// Makes the two streams, unless they are there.
bool streams_prepare(Link *link, Error *err);

// Queues a job's message, unless it is queued already. The broker's receipt goes to `reply`.
void streams_offer(Link *link, Lane lane, uint64_t number, Str message, const char *reply);

// False if the receipt is a refusal.
bool streams_check_receipt(Str receipt, Error *err);

// Makes the lane's consumer, which all of its workers share. A job whose worker is silent for
// `patience` seconds goes to another.
bool streams_prepare_lane(Link *link, Lane lane, double patience, Error *err);

// Asks for one job of the lane. It comes as a message with no topic, whose `reply` takes the
// words below; or after `seconds` a status comes to `reply`.
void streams_pull(Link *link, Lane lane, double seconds, const char *reply);
bool streams_job_is_of(const LinkMessage *received, Lane lane);

#define JOB_TAKEN "+ACK"
#define JOB_IN_HAND "+WPI"
#define JOB_DECLINED "-NAK"

BlobName blob_name(Str bytes);
bool blob_put(Link *link, BlobName name, Str bytes, Error *err);

// Fails unless the store has just the bytes of that name. They have a NUL after them.
bool blob_get(Str *out, Arena *arena, Link *link, BlobName name, Error *err);
