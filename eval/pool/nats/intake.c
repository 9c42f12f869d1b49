#include "eval/pool/nats/intake.h"

#include "eval/pool/nats/worker_jobs.h"

enum { STATUS_EXPIRED = 408 };

static double lease(const Worker *worker) {
  return BEATS_PER_LEASE * worker->info.beat;
}

// The broker waits a beat longer than a client, which then has no doubt whose the job is.
static bool prepare(Worker *worker, Intake *intake, Error *err) {
  intake->prepared =
      streams_prepare(worker->link, err) &&
      streams_prepare_lane(worker->link, intake->lane, lease(worker) + worker->info.beat, err);
  return intake->prepared;
}

bool intake_open(Worker *worker, Error *err) {
  for (int python = 0; python <= worker->info.python; python++) {
    Intake intake = {.lane = kind_lane(&worker->info.device, python)};
    intake.topic = text_format(&worker->arena, "pull.%s", intake.lane.name);
    intake.reply = link_subject(&worker->arena, worker->info.id, intake.topic);
    if (!prepare(worker, &intake, err)) return false;
    PUSH(&worker->arena, worker->intakes, intake);
  }
  return true;
}

static void advance(Worker *worker, Intake *intake) {
  double now = link_clock(worker->link);
  if (intake->pulling && now >= intake->due) intake->pulling = intake->prepared = false;
  if (intake->pulling || now < intake->due || !link_is_up(worker->link)) return;
  Error err;
  if (!intake->prepared && !prepare(worker, intake, &err)) {
    if (err.kind != ERROR_INTERRUPTED) queue_tell(&worker->config->queue, "%s", err.message);
    intake->due = now + lease(worker);
  } else if (worker_jobs_have_room(worker)) {
    streams_pull(worker->link, intake->lane, lease(worker), intake->reply);
    intake->pulling = true;
    intake->due = now + 2 * lease(worker);
  }
}

// The lanes take turns at being first, since only the first job to come may find a slot.
void intake_advance(Worker *worker) {
  size_t count = worker->intakes.count;
  for (size_t i = 0; i < count; i++)
    advance(worker, &worker->intakes.items[(i + worker->numbers) % count]);
}

void intake_take(Worker *worker, const LinkMessage *received) {
  EACH (intake, worker->intakes) {
    bool noted = text_equal(received->topic, intake->topic);
    bool served = streams_job_is_of(received, intake->lane);
    if (!noted && !served && received->kind != LINK_RECONNECTED) continue;
    bool refused = noted && received->status != STATUS_EXPIRED;
    intake->pulling = false;
    intake->prepared &= !refused && received->kind != LINK_RECONNECTED;
    intake->due = refused ? link_clock(worker->link) + LINK_TICK : 0;
    if (served && worker_jobs_have_room(worker))
      worker_job_begin(worker, received);
    else if (served)
      link_send(worker->link, received->reply, NULL, str_of(JOB_DECLINED));
  }
}
