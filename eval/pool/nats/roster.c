#include "eval/pool/nats/roster.h"

#include <math.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "eval/pool/nats/kind.h"

// Nothing says that the last worker has answered, so a silence of the first length is taken to.
// The second is waited before it is said that a worker is missing.
#define SETTLING_SECONDS 0.3
#define SEARCH_SECONDS 2.0

enum { BEATS_PER_CALL = 2 };

static void forget_silent(Roster *roster) {
  size_t kept = 0;
  for (size_t i = 0; i < roster->workers.count; i++) {
    double silence = link_clock(roster->link) - roster->heard.items[i];
    if (silence > (BEATS_PER_LEASE + BEATS_PER_CALL) * roster->workers.items[i].beat) continue;
    roster->workers.items[kept] = roster->workers.items[i];
    roster->heard.items[kept++] = roster->heard.items[i];
  }
  if (kept < roster->workers.count) roster->changed = clock_now();
  roster->workers.count = roster->heard.count = kept;
}

void roster_advance(Roster *roster) {
  double now = link_clock(roster->link), pause = INFINITY;
  if (now < roster->next_call) return;
  forget_silent(roster);
  EACH (worker, roster->workers) pause = fmin(pause, BEATS_PER_CALL * worker->beat);
  roster->next_call = now + (isfinite(pause) ? pause : 1);
  SCOPED Arena arena = {0};
  link_call_roll(roster->link, link_subject(&arena, link_id(roster->link), ROSTER_TOPIC));
}

void roster_take(Roster *roster, const LinkMessage *received) {
  WorkerInfo info;
  Error ignored;
  roster->deserted = received->status == STATUS_NO_LISTENER;
  if (!worker_info_decode(&info, received->body, &ignored)) return;
  size_t i = 0;
  while (i < roster->workers.count && !text_equal(roster->workers.items[i].id.hex, info.id.hex))
    i++;
  if (i == roster->workers.count) {
    PUSH(roster->arena, roster->workers, info);
    PUSH(roster->arena, roster->heard, 0);
    roster->changed = clock_now();
  }
  roster->heard.items[i] = link_clock(roster->link);
}

const char *roster_describe(Arena *arena, const Roster *roster, WorkerInfos kinds) {
  Texts parts = kinds_names(arena, kinds);
  for (size_t i = 0; i < kinds.count; i++) {
    size_t count = 0;
    EACH (worker, roster->workers) count += kind_includes(&kinds.items[i].device, worker);
    parts.items[i] =
        text_format(arena, "%s (%zu worker%s)", parts.items[i], count, count == 1 ? "" : "s");
  }
  return texts_join(arena, parts, ", ");
}

static bool fail_to_find(const Roster *roster, const char *name, Error *err) {
  Arena *arena = roster->arena;
  const char *url = link_url(roster->link), *strangers = kinds_passed_over(arena, roster->workers);
  WorkerInfos kinds = kinds_on_offer(arena, roster->workers);
  const char *missing = kinds.count ? text_format(arena, "no worker at %s has `%s`; on offer: %s",
                                                  url, name, roster_describe(arena, roster, kinds))
                                    : text_format(arena, "there is no worker at %s", url);
  return FAIL(err, ERROR_ENVIRONMENT,
              "%s%s%s\nStart one with `kernelite worker --queue %s`, or wait for one with "
              "--queue-wait.",
              missing, strangers ? "\n" : "", strangers ? strangers : "", url);
}

// Whether a worker is of that kind, after a short wait for messages.
static bool listen_for(Roster *roster, const char *name) {
  SCOPED Arena arena = {0};
  roster_advance(roster);
  struct pollfd fds[] = {{.fd = link_fd(roster->link), .events = POLLIN},
                         {.fd = interrupt_fd(), .events = POLLIN}};
  poll(fds, COUNT(fds), clock_ms_until(clock_now() + SETTLING_SECONDS / 8));
  for (LinkMessage received; link_receive(&received, &arena, roster->link);)
    if (text_equal(received.topic, ROSTER_TOPIC)) roster_take(roster, &received);
  return name ? kinds_named(&arena, kinds_on_offer(&arena, roster->workers), name).count
              : roster->workers.count;
}

bool roster_gather(Roster *roster, const QueueConfig *config, const char *name, Error *err) {
  double start = clock_now();
  for (bool told = false; interrupt_check(err) && link_check(roster->link, err);) {
    bool found = listen_for(roster, name);
    double now = clock_now();
    if (found && now - roster->changed >= SETTLING_SECONDS) return true;
    if (found || !(roster->deserted || now - start >= SEARCH_SECONDS)) continue;
    if (now - start >= config->wait) return fail_to_find(roster, name, err);
    if (!told) queue_tell(config, "waiting for a worker at %s", link_url(roster->link));
    told = true;
  }
  return false;
}
