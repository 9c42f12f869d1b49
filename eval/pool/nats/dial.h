// dial.h: a first connection to the broker, and words for why the library failed.
#pragma once

#include <nats/nats.h>

#include "eval/pool/nats/queue.h"

// Waits for a broker that is not there, as long as the config allows. Errors call it `url`.
bool dial(natsConnection **out, natsOptions *options, const QueueConfig *config, const char *url,
          Error *err);

// For the library's last call on this thread. The text lasts until its next.
const char *dial_reason(natsStatus status);
