#include "eval/pool/nats/mailbox.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/arena.h"

void mailbox_open(Mailbox *mailbox) {
  *mailbox = (Mailbox){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), PTHREAD_MUTEX_INITIALIZER,
                       .last = &mailbox->first};
}

void mailbox_close(Mailbox *mailbox) {
  for (LinkEvent event; mailbox_take(&event, mailbox);) natsMsg_Destroy(event.message);
  close(mailbox->bell);
}

void mailbox_post(Mailbox *mailbox, LinkEventKind kind, natsMsg *message) {
  LinkEvent *event = must_allocate(malloc(sizeof *event));
  *event = (LinkEvent){.kind = kind, .message = message};
  pthread_mutex_lock(&mailbox->mutex);
  *mailbox->last = event;
  mailbox->last = &event->next;
  eventfd_write(mailbox->bell, 1);
  pthread_mutex_unlock(&mailbox->mutex);
}

bool mailbox_take(LinkEvent *out, Mailbox *mailbox) {
  eventfd_t rings;
  pthread_mutex_lock(&mailbox->mutex);
  LinkEvent *event = mailbox->first;
  if (event) mailbox->first = event->next;
  if (!mailbox->first) {
    mailbox->last = &mailbox->first;
    eventfd_read(mailbox->bell, &rings);
  }
  pthread_mutex_unlock(&mailbox->mutex);
  if (!event) return false;
  *out = *event;
  free(event);
  return true;
}
