// heartbeat.h: messages that a thread of their own repeats, so that a worker whose loop is busy, as
// with a large download, is not taken for dead.
#pragma once

#include "eval/pool/nats/link.h"

typedef struct Heartbeat Heartbeat;

// Between heartbeat_add and heartbeat_remove it is the heartbeat thread's, and so is all that it
// points to.
typedef struct HeartbeatMessage {
  const char *subject, *reply; // the second may be NULL
  Str body;
  struct HeartbeatMessage *next;
} HeartbeatMessage;

Heartbeat *heartbeat_start(Link *link, double seconds, Error *err);

// NULL is fine.
void heartbeat_stop(Heartbeat *heartbeat);

void heartbeat_add(Heartbeat *heartbeat, HeartbeatMessage *beat);

// One that was never added is fine.
void heartbeat_remove(Heartbeat *heartbeat, HeartbeatMessage *beat);
