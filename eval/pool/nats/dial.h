// dial.h: a queue's URL, and a first connection to its broker with the user's credentials.
#pragma once

#include <nats/nats.h>

#include "base/error.h"
#include "base/str.h"
#include "eval/pool/nats/queue.h"

// What a URL says. It comes before the variables.
typedef struct {
  bool tls;
  const char *user, *password; // each may be NULL; a user with no password is a token
} Login;

typedef struct {
  Texts servers; // as URLs without their secrets
  Login login;
  bool remote; // some server is on another machine
} QueueAddress;

// No error shows the URL.
//
//   URL = SERVER ("," SERVER)*
//   SERVER = [("nats" | "tls") "://"] [(USER ":" PASSWORD | TOKEN) "@"] HOST [":" PORT]
bool address_parse(QueueAddress *out, Arena *arena, const char *url, Error *err);

// Connects to the config's broker, with `options` and the user's credentials, and waits for it as
// long as the config says. One on another machine must use TLS and refuse strangers, unless the
// network is trusted. `*url` has no secrets. The caller closes `*out`, even after a failure.
bool dial(natsConnection **out, const char **url, Arena *arena, natsOptions *options,
          const QueueConfig *config, Error *err);

// For the library's last call on this thread. The text lasts until its next.
const char *dial_reason(natsStatus status);
