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

// Whether the URL or the variables ask for TLS.
bool credentials_use_tls(Login login);

// Sets TLS and the authority that vouches for the broker, but nothing that signs in.
bool credentials_apply_tls(natsOptions *options, Arena *arena, Login login, Error *err);

// Sets the password, the keys and the client's certificate. No error shows a secret.
bool credentials_apply(natsOptions *options, Arena *arena, Login login, Error *err);
