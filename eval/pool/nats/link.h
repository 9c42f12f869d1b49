// link.h: one connection to the broker, as an event loop sees it. It connects again by itself.
//
// Nothing that is sent is sure to arrive: whoever needs an answer repeats the question.
#pragma once

#include <nats/nats.h>

#include "eval/pool/nats/queue.h"
#include "eval/pool/nats/wire.h"

// The longest that a loop may sleep between two looks at its link.
#define LINK_TICK 0.25

// A message's status: nobody listens where the message that it answers went.
enum { STATUS_NO_LISTENER = 503 };

typedef struct Link Link;

// Borrows the config, and tells it of each outage.
Link *link_open(const QueueConfig *config, Error *err);

// Sends what is left to send, if it can. NULL is fine.
void link_close(Link *link);

PeerId link_id(const Link *link);

// The URL, without its secrets.
const char *link_url(const Link *link);

// The subject at which `topic` reaches that peer.
const char *link_subject(Arena *arena, PeerId peer, const char *topic);

// Has every roll call answered with `info`, which must outlive the link, however busy the loop.
bool link_answer_rolls(Link *link, Str info, Error *err);
void link_call_roll(Link *link, const char *reply);

// From any thread. `reply` may be NULL.
void link_send(Link *link, const char *subject, const char *reply, Str body);

typedef enum {
  LINK_MESSAGE,
  LINK_RECONNECTED, // the broker may have forgotten everything
} LinkMessageKind;

typedef struct {
  LinkMessageKind kind;
  const char *topic; // "" unless it was sent to a link_subject
  const char *reply;
  int status; // of a note from the broker itself, or 0
  Str body;
} LinkMessage;

// Readable when there may be a message.
int link_fd(const Link *link);

// False if none is waiting.
bool link_receive(LinkMessage *out, Arena *arena, Link *link);

// No more is sent to it from here on. What was on its way can still be received.
void link_stop_listening(Link *link);

bool link_is_up(const Link *link);

// False once the broker has turned it away for good, as when its credentials have expired.
bool link_check(const Link *link, Error *err);

// Seconds for which it has been up and looked at. A peer's silence is judged by this clock, so
// that neither an outage nor a pause of this process counts against the peer.
double link_clock(const Link *link);

// Seconds of that kind for which it has now been down.
double link_downtime(const Link *link);

// For calls that wait for the broker's reply.
jsCtx *link_jetstream(const Link *link);
natsConnection *link_connection(const Link *link);
