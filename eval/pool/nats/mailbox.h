// mailbox.h: what the library's threads leave for an event loop, in order.
#pragma once

#include <nats/nats.h>
#include <pthread.h>

#include "base/macros.h"

typedef enum { EVENT_MESSAGE, EVENT_DOWN, EVENT_UP, EVENT_COMPLAINT } LinkEventKind;

typedef struct LinkEvent {
  struct LinkEvent *next;
  LinkEventKind kind;
  natsMsg *message; // or NULL
} LinkEvent;

typedef struct {
  int bell; // readable while it holds an event; -1 if it could not be opened
  pthread_mutex_t mutex;
  LinkEvent *first, **last;
} Mailbox;

// It must stay where it is until it is closed.
void mailbox_open(Mailbox *mailbox);
void mailbox_close(Mailbox *mailbox);

void mailbox_post(Mailbox *mailbox, LinkEventKind kind, natsMsg *message);

// False if it is empty. The caller destroys the message.
bool mailbox_take(LinkEvent *out, Mailbox *mailbox);
