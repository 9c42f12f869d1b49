#include "eval/pool/nats/pulse.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct Pulse {
  Link *link;
  double seconds;
  pthread_t thread;
  pthread_mutex_t mutex;
  pthread_cond_t stop;
  bool stopping;
  Beat *beats;
};

// Lets go of the mutex until the next beat is due, which the wait's timeout marks. False if it is
// time to stop.
static bool rest(Pulse *pulse) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  double whole, part = modf((double)until.tv_nsec / 1e9 + pulse->seconds, &whole);
  until = (struct timespec){until.tv_sec + (time_t)whole, (long)(part * 1e9)};
  int status = 0;
  while (!pulse->stopping && status == 0)
    status = pthread_cond_clockwait(&pulse->stop, &pulse->mutex, CLOCK_MONOTONIC, &until);
  return !pulse->stopping;
}

static void *repeat(void *context) {
  Pulse *pulse = context;
  pthread_mutex_lock(&pulse->mutex);
  while (rest(pulse))
    for (const Beat *beat = pulse->beats; beat; beat = beat->next)
      link_send(pulse->link, beat->subject, beat->reply, beat->body);
  pthread_mutex_unlock(&pulse->mutex);
  nats_ReleaseThreadMemory();
  return NULL;
}

Pulse *pulse_start(Link *link, double seconds, Error *err) {
  Pulse *pulse = must_allocate(malloc(sizeof *pulse));
  *pulse =
      (Pulse){link, seconds, .mutex = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};
  errno = pthread_create(&pulse->thread, NULL, repeat, pulse);
  if (errno == 0) return pulse;
  error_set_errno(err, "cannot start a thread");
  free(pulse);
  return NULL;
}

void pulse_stop(Pulse *pulse) {
  if (!pulse) return;
  pthread_mutex_lock(&pulse->mutex);
  pulse->stopping = true;
  pthread_cond_signal(&pulse->stop);
  pthread_mutex_unlock(&pulse->mutex);
  pthread_join(pulse->thread, NULL);
  free(pulse);
}

void pulse_add(Pulse *pulse, Beat *beat) {
  pthread_mutex_lock(&pulse->mutex);
  beat->next = pulse->beats;
  pulse->beats = beat;
  pthread_mutex_unlock(&pulse->mutex);
}

void pulse_remove(Pulse *pulse, Beat *beat) {
  pthread_mutex_lock(&pulse->mutex);
  Beat **link = &pulse->beats;
  while (*link && *link != beat) link = &(*link)->next;
  if (*link) *link = beat->next;
  pthread_mutex_unlock(&pulse->mutex);
}
