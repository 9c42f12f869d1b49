// address.h: from a queue's URL, and the NATS_… variables, to the options of a connection.
//
//   URL = SERVER ("," SERVER)*
//   SERVER = [("nats" | "tls") "://"] [(USER ":" PASSWORD | TOKEN) "@"] HOST [":" PORT]
#pragma once

#include <nats/nats.h>

#include "base/error.h"
#include "base/str.h"

// Sets the servers, the credentials and TLS. Returns the URL without its secrets, which no error
// shows either.
const char *address_apply(natsOptions *options, Arena *arena, const char *url, Error *err);
