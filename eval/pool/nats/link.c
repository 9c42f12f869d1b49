// The library calls back on threads of its own. Those only post to a mailbox, which the loop reads.
#include "eval/pool/nats/link.h"

#include <inttypes.h>
#include <math.h>
#include <nats/nats.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/rng.h"
#include "eval/pool/nats/dial.h"

// ---- what the library's threads leave for an event loop, in order

typedef enum { EVENT_MESSAGE, EVENT_DOWN, EVENT_UP, EVENT_COMPLAINT } LinkEventKind;

typedef struct LinkEvent {
  struct LinkEvent *next;
  LinkEventKind kind;
  natsMsg *message; // or NULL
} LinkEvent;

typedef struct {
  int event_fd; // readable while it holds an event; -1 if it could not be opened
  pthread_mutex_t mutex;
  LinkEvent *first, **last;
} Mailbox;

// It must stay where it is until it is closed.
static void mailbox_open(Mailbox *mailbox) {
  *mailbox = (Mailbox){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), PTHREAD_MUTEX_INITIALIZER,
                       .last = &mailbox->first};
}

static void mailbox_post(Mailbox *mailbox, LinkEventKind kind, natsMsg *message) {
  LinkEvent *event = must_allocate(malloc(sizeof *event));
  *event = (LinkEvent){.kind = kind, .message = message};
  pthread_mutex_lock(&mailbox->mutex);
  *mailbox->last = event;
  mailbox->last = &event->next;
  eventfd_write(mailbox->event_fd, 1);
  pthread_mutex_unlock(&mailbox->mutex);
}

// False if it is empty. The caller destroys the message.
static bool mailbox_take(LinkEvent *out, Mailbox *mailbox) {
  eventfd_t rings;
  pthread_mutex_lock(&mailbox->mutex);
  LinkEvent *event = mailbox->first;
  if (event) mailbox->first = event->next;
  if (!mailbox->first) {
    mailbox->last = &mailbox->first;
    eventfd_read(mailbox->event_fd, &rings);
  }
  pthread_mutex_unlock(&mailbox->mutex);
  if (!event) return false;
  *out = *event;
  free(event);
  return true;
}

static void mailbox_close(Mailbox *mailbox) {
  for (LinkEvent event; mailbox_take(&event, mailbox);) natsMsg_Destroy(event.message);
  close(mailbox->event_fd);
}

// ---- the connection

#define INBOXES "kernelite.to."
#define ROLL "kernelite.roll"

// In milliseconds.
enum { CONNECT_TIME = 5000, RETRY_TIME = 250, PING_TIME = 10000, WRITE_TIME = 30000 };
enum { CALL_TIME = 10000, CLOSE_TIME = 2000 };

struct Link {
  Arena arena;
  const QueueConfig *config;
  PeerId id;
  const char *url, *prefix; // the second starts each of its subjects
  natsConnection *connection;
  jsCtx *jetstream;
  natsSubscription *inbox, *roll;
  Str info;
  double looked, clock, downtime;
  char complaint[256]; // the last that was told
  // The library's threads use the rest.
  atomic_bool up, closed;
  Mailbox mailbox;
  sem_t ended; // posted by the connection and by each subscription, after its last callback
};

static void on_message(natsConnection *connection UNUSED, natsSubscription *subscription UNUSED,
                       natsMsg *message, void *link) {
  mailbox_post(&((Link *)link)->mailbox, EVENT_MESSAGE, message);
}

static void on_roll(natsConnection *connection UNUSED, natsSubscription *subscription UNUSED,
                    natsMsg *message, void *context) {
  Link *link = context;
  const char *reply = natsMsg_GetReply(message);
  if (reply && text_starts_with(reply, INBOXES)) link_send(link, reply, NULL, link->info);
  natsMsg_Destroy(message);
}

static void on_down(natsConnection *connection UNUSED, void *link) {
  ((Link *)link)->up = false;
  mailbox_post(&((Link *)link)->mailbox, EVENT_DOWN, NULL);
}

static void on_up(natsConnection *connection UNUSED, void *link) {
  ((Link *)link)->up = true;
  mailbox_post(&((Link *)link)->mailbox, EVENT_UP, NULL);
}

static void on_error(natsConnection *connection UNUSED, natsSubscription *subscription UNUSED,
                     natsStatus status UNUSED, void *link) {
  mailbox_post(&((Link *)link)->mailbox, EVENT_COMPLAINT, NULL);
}

static void on_end(void *link) {
  sem_post(&((Link *)link)->ended);
}

static void on_closed(natsConnection *connection UNUSED, void *link) {
  ((Link *)link)->closed = true;
  on_end(link);
}

static void set_connection_options(natsOptions *options, Link *link) {
  natsOptions_SetName(options, "kernelite");
  natsOptions_SetSendAsap(options, true); // or the library waits a millisecond for more to send
  natsOptions_SetTimeout(options, CONNECT_TIME);
  natsOptions_SetWriteDeadline(options, WRITE_TIME);
  natsOptions_SetPingInterval(options, PING_TIME);
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, RETRY_TIME);
  natsOptions_SetReconnectJitter(options, RETRY_TIME, RETRY_TIME);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetDisconnectedCB(options, on_down, link);
  natsOptions_SetReconnectedCB(options, on_up, link);
  natsOptions_SetErrorHandler(options, on_error, link);
  natsOptions_SetClosedCB(options, on_closed, link);
}

static bool subscribe(natsSubscription **out, Link *link, const char *subject,
                      natsMsgHandler handler, Error *err) {
  natsStatus status = natsConnection_Subscribe(out, link->connection, subject, handler, link);
  if (status == NATS_OK) status = natsSubscription_SetOnCompleteCB(*out, on_end, link);
  if (status == NATS_OK) return true;
  natsSubscription_Destroy(*out);
  *out = NULL;
  return FAIL(err, ERROR_ENVIRONMENT, "cannot listen at %s: %s", link->url, dial_reason(status));
}

static bool start(Link *link, Error *err) {
  natsOptions *options = NULL;
  if (link->mailbox.event_fd < 0 || nats_Open(0) != NATS_OK ||
      natsOptions_Create(&options) != NATS_OK)
    return FAIL_ERRNO(err, "cannot start the NATS client");
  set_connection_options(options, link);
  bool ok = dial(&link->connection, &link->url, &link->arena, options, link->config, err);
  natsOptions_Destroy(options);
  if (!ok) return false;
  link->up = true;
  link->looked = clock_now();
  if (natsConnection_JetStream(&link->jetstream, link->connection,
                               &(jsOptions){.Wait = CALL_TIME}) != NATS_OK)
    return FAIL(err, ERROR_ENVIRONMENT, "cannot start the JetStream client");
  return subscribe(&link->inbox, link, link_subject(&link->arena, link->id, ">"), on_message, err);
}

Link *link_open(const QueueConfig *config, Error *err) {
  Link *link = must_allocate(malloc(sizeof *link));
  *link = (Link){.config = config};
  mailbox_open(&link->mailbox);
  sem_init(&link->ended, 0, 0);
  snprintf(link->id.hex, sizeof link->id.hex, "%016" PRIx64, rng_entropy());
  link->prefix = link_subject(&link->arena, link->id, "");
  if (start(link, err)) return link;
  link_close(link);
  return NULL;
}

void link_close(Link *link) {
  if (!link) return;
  if (link->up) natsConnection_FlushTimeout(link->connection, CLOSE_TIME);
  natsConnection_Close(link->connection);
  for (int left = !!link->connection + !!link->inbox + !!link->roll; left;)
    left -= sem_wait(&link->ended) == 0;
  mailbox_close(&link->mailbox);
  natsSubscription_Destroy(link->inbox);
  natsSubscription_Destroy(link->roll);
  jsCtx_Destroy(link->jetstream);
  natsConnection_Destroy(link->connection);
  sem_destroy(&link->ended);
  arena_free(&link->arena);
  free(link);
}

PeerId link_id(const Link *link) {
  return link->id;
}

const char *link_url(const Link *link) {
  return link->url;
}

const char *link_subject(Arena *arena, PeerId peer, const char *topic) {
  return text_format(arena, INBOXES "%s.%s", peer.hex, topic);
}

bool link_answer_rolls(Link *link, Str info, Error *err) {
  link->info = info;
  if (!subscribe(&link->roll, link, ROLL, on_roll, err)) return false;
  natsConnection_FlushTimeout(link->connection, CALL_TIME);
  return true;
}

void link_call_roll(Link *link, const char *reply) {
  link_send(link, ROLL, reply, str_of(""));
}

void link_send(Link *link, const char *subject, const char *reply, Str body) {
  if (!link->up) return;
  if (reply)
    natsConnection_PublishRequest(link->connection, subject, reply, body.data, (int)body.size);
  else
    natsConnection_Publish(link->connection, subject, body.data, (int)body.size);
}

int link_fd(const Link *link) {
  return link->mailbox.event_fd;
}

static LinkMessage read_message(Arena *arena, const Link *link, natsMsg *message) {
  const char *subject = natsMsg_GetSubject(message), *reply = natsMsg_GetReply(message), *status;
  size_t size = (size_t)natsMsg_GetDataLength(message);
  if (natsMsgHeader_Get(message, "Status", &status) != NATS_OK) status = "0";
  bool addressed = text_starts_with(subject, link->prefix);
  return (LinkMessage){
      LINK_MESSAGE, .topic = addressed ? text_copy(arena, subject + strlen(link->prefix)) : "",
      .reply = text_copy(arena, reply ? reply : ""), .status = (int)strtol(status, NULL, 10),
      .body = {size ? arena_copy(arena, natsMsg_GetData(message), size) : "", size}};
}

static const char *last_error(const Link *link) {
  const char *text = NULL;
  natsConnection_GetLastError(link->connection, &text);
  return text ? text : "";
}

static void tell_complaint(Link *link) {
  char complaint[sizeof link->complaint];
  snprintf(complaint, sizeof complaint, "%s", last_error(link));
  if (!*complaint || text_equal(complaint, link->complaint)) return;
  memcpy(link->complaint, complaint, sizeof complaint);
  queue_tell(link->config, "the broker at %s says: %s", link->url, complaint);
}

static void advance_clocks(Link *link) {
  double now = clock_now(), passed = fmin(now - link->looked, 2 * LINK_TICK);
  link->looked = now;
  link->clock += link->up ? passed : 0;
  link->downtime = link->up ? 0 : link->downtime + passed;
}

bool link_receive(LinkMessage *out, Arena *arena, Link *link) {
  for (LinkEvent event; mailbox_take(&event, &link->mailbox);) {
    switch (event.kind) {
    case EVENT_MESSAGE:
      *out = read_message(arena, link, event.message);
      natsMsg_Destroy(event.message);
      return true;
    case EVENT_UP:
      queue_tell(link->config, "the broker at %s is back", link->url);
      *out = (LinkMessage){LINK_RECONNECTED, "", "", .body = str_of("")};
      return true;
    case EVENT_DOWN:
      queue_tell(link->config, "lost the broker at %s; waiting for it", link->url);
      break;
    case EVENT_COMPLAINT: tell_complaint(link); break;
    }
  }
  advance_clocks(link);
  return false;
}

void link_stop_listening(Link *link) {
  if (link->up && natsSubscription_DrainTimeout(link->inbox, CLOSE_TIME) == NATS_OK)
    natsSubscription_WaitForDrainCompletion(link->inbox, CLOSE_TIME);
}

bool link_is_up(const Link *link) {
  return link->up;
}

bool link_check(const Link *link, Error *err) {
  return !link->closed || FAIL(err, ERROR_ENVIRONMENT, "the broker at %s closed the connection: %s",
                               link->url, last_error(link));
}

double link_clock(const Link *link) {
  return link->clock;
}

double link_downtime(const Link *link) {
  return link->downtime;
}

jsCtx *link_jetstream(const Link *link) {
  return link->jetstream;
}

natsConnection *link_connection(const Link *link) {
  return link->connection;
}
