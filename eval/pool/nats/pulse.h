// pulse.h: messages that a thread of their own repeats, so that a worker whose loop is busy, as
// with a large download, is not taken for dead.
#pragma once

#include "eval/pool/nats/link.h"

typedef struct Pulse Pulse;

// Between pulse_add and pulse_remove it is the pulse's, and so is all that it points to.
typedef struct Beat {
  const char *subject, *reply; // the second may be NULL
  Str body;
  struct Beat *next;
} Beat;

Pulse *pulse_start(Link *link, double seconds, Error *err);

// NULL is fine.
void pulse_stop(Pulse *pulse);

void pulse_add(Pulse *pulse, Beat *beat);

// One that was never added is fine.
void pulse_remove(Pulse *pulse, Beat *beat);
