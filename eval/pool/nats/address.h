// address.h: the URL of a queue.
//
//   URL = SERVER ("," SERVER)*
//   SERVER = [("nats" | "tls") "://"] [(USER ":" PASSWORD | TOKEN) "@"] HOST [":" PORT]
#pragma once

#include "eval/pool/nats/credentials.h"

typedef struct {
  Texts servers; // as URLs without their secrets
  Login login;
  bool remote; // some server is on another machine
} QueueAddress;

// No error shows the URL.
bool address_parse(QueueAddress *out, Arena *arena, const char *url, Error *err);
