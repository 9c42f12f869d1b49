#include "eval/pool/nats/heartbeat.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct Heartbeat {
  Link *link;
  double seconds;
  pthread_t thread;
  pthread_mutex_t mutex;
  pthread_cond_t stop;
  bool stopping;
  HeartbeatMessage *beats;
};

// Lets go of the mutex until the next beat is due, which the wait's timeout marks. False if it is
// time to stop.
static bool rest(Heartbeat *heartbeat) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  double whole, part = modf((double)until.tv_nsec / 1e9 + heartbeat->seconds, &whole);
  until = (struct timespec){until.tv_sec + (time_t)whole, (long)(part * 1e9)};
  int status = 0;
  while (!heartbeat->stopping && status == 0)
    status = pthread_cond_clockwait(&heartbeat->stop, &heartbeat->mutex, CLOCK_MONOTONIC, &until);
  return !heartbeat->stopping;
}

static void *repeat(void *context) {
  Heartbeat *heartbeat = context;
  pthread_mutex_lock(&heartbeat->mutex);
  while (rest(heartbeat))
    for (const HeartbeatMessage *beat = heartbeat->beats; beat; beat = beat->next)
      link_send(heartbeat->link, beat->subject, beat->reply, beat->body);
  pthread_mutex_unlock(&heartbeat->mutex);
  nats_ReleaseThreadMemory();
  return NULL;
}

Heartbeat *heartbeat_start(Link *link, double seconds, Error *err) {
  Heartbeat *heartbeat = must_allocate(malloc(sizeof *heartbeat));
  *heartbeat = (Heartbeat){link, seconds, .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .stop = PTHREAD_COND_INITIALIZER};
  errno = pthread_create(&heartbeat->thread, NULL, repeat, heartbeat);
  if (errno == 0) return heartbeat;
  error_set_errno(err, "cannot start a thread");
  free(heartbeat);
  return NULL;
}

void heartbeat_stop(Heartbeat *heartbeat) {
  if (!heartbeat) return;
  pthread_mutex_lock(&heartbeat->mutex);
  heartbeat->stopping = true;
  pthread_cond_signal(&heartbeat->stop);
  pthread_mutex_unlock(&heartbeat->mutex);
  pthread_join(heartbeat->thread, NULL);
  free(heartbeat);
}

void heartbeat_add(Heartbeat *heartbeat, HeartbeatMessage *beat) {
  pthread_mutex_lock(&heartbeat->mutex);
  beat->next = heartbeat->beats;
  heartbeat->beats = beat;
  pthread_mutex_unlock(&heartbeat->mutex);
}

void heartbeat_remove(Heartbeat *heartbeat, HeartbeatMessage *beat) {
  pthread_mutex_lock(&heartbeat->mutex);
  HeartbeatMessage **link = &heartbeat->beats;
  while (*link && *link != beat) link = &(*link)->next;
  if (*link) *link = beat->next;
  pthread_mutex_unlock(&heartbeat->mutex);
}
