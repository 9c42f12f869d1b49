// credentials.h: NATS's own ways to sign in, and TLS, as the NATS_… variables ask for them.
#pragma once

#include <nats/nats.h>

#include "base/error.h"
#include "base/str.h"

// What a URL says. It comes before the variables.
typedef struct {
  bool tls;
  const char *user, *password; // each may be NULL; a user with no password is a token
} Login;

// No error shows a secret.
bool credentials_apply(natsOptions *options, Arena *arena, Login login, Error *err);
