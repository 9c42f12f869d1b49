// dial.h: a first connection to the broker, and words for why the library failed.
#pragma once

#include <nats/nats.h>

#include "eval/pool/nats/queue.h"

// Connects to the config's broker, with `options` and the user's credentials, and waits for it as
// long as the config says. One on another machine must use TLS and refuse strangers, unless the
// network is trusted. `*url` has no secrets. The caller closes `*out`, even after a failure.
bool dial(natsConnection **out, const char **url, Arena *arena, natsOptions *options,
          const QueueConfig *config, Error *err);

// For the library's last call on this thread. The text lasts until its next.
const char *dial_reason(natsStatus status);
