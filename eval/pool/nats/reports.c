// What a client makes of the workers' reports.
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "eval/pool/nats/client.h"

static void answer(Client *client, const Report *report, AnswerKind kind) {
  Arena arena = {0};
  const char *topic = text_format(&arena, REPORT_TOPIC ".%" PRIu64, report->claim.ticket);
  link_send(client->link, link_subject(&arena, report->claim.worker, topic), NULL,
            answer_encode(&arena, &(Answer){kind, report->step}));
  arena_free(&arena);
}

static bool is_holder(const Errand *errand, Claim claim) {
  return errand->held && errand->claim.ticket == claim.ticket &&
         text_equal(errand->claim.worker.hex, claim.worker.hex);
}

static void hand_to(Errand *errand, const Report *report) {
  errand->held = true;
  errand->claim = report->claim;
  errand->step = 0;
  errand->cleared = clock_now();
  memcpy(errand->holder, report->name, sizeof errand->holder);
}

static bool read_outcome(Outcome *out, Arena *arena, Client *client, const Errand *errand,
                         Body body, Error *err) {
  Arena scratch = {0};
  bool ok =
      (!body.stored.size || blob_get(&body.bytes, &scratch, client->link, body.stored, err)) &&
      outcome_decode(out, arena, body.bytes, err);
  arena_free(&scratch);
  if (!ok || out->failed) return ok;
  return (out->evaluation.measured == client->kind.measured &&
          parcel_fits(errand->parcel, errand->kind, &out->evaluation)) ||
         FAIL(err, ERROR_ENVIRONMENT, "it does not fit the job");
}

static bool take_result(JobResult *out, Arena *arena, Client *client, Errand *errand,
                        const Report *report) {
  Outcome outcome;
  Error err;
  bool ok = read_outcome(&outcome, arena, client, errand, report->body, &err);
  if (!ok && (!link_is_up(client->link) || err.kind == ERROR_INTERRUPTED)) return false;
  answer(client, report, ANSWER_DROP);
  if (!ok)
    return is_holder(errand, report->claim) &&
           client_count_loss(
               out, client, errand,
               text_format(arena, "sent a result that is of no use: %s", err.message));
  *out = (JobResult){.failed = outcome.failed,
                     .error = outcome.error,
                     .evaluation = outcome.evaluation,
                     .dump = errand->dump ? outcome.dump : (Attachments){0}};
  if (out->failed && out->error.kind != ERROR_INPUT)
    error_prefix(&out->error, "on the worker %s: ", report->name);
  out->evaluation.kernel = text_copy(arena, errand->kernel);
  out->evaluation.worker =
      out->failed ? NULL : text_format(arena, "%s/%s", report->name, outcome.evaluation.device);
  out->evaluation.device = text_copy(arena, client->base.device.id);
  return client_end_errand(out, client, errand);
}

// Many workers may lack it at once. If it was stored since this one looked, that will do.
static bool supply(Client *client, Errand *errand, BlobName name, Error *err) {
  Cargo *const cargoes[] = {errand->parcel->label, &client->headers, &errand->job};
  for (size_t i = 0; i < COUNT(cargoes); i++) {
    Cargo *cargo = cargoes[i];
    if (!name.size || !blob_name_equal(cargo->name, name) || cargo->stored > errand->cleared)
      continue;
    if (!blob_put(client->link, name, cargo->bytes, err)) return false;
    cargo->stored = clock_now();
  }
  return true;
}

static bool take_heartbeat(JobResult *out, Client *client, Errand *errand, const Report *report) {
  if (report->kind == REPORT_LACKING && report->step > errand->step) {
    if (!supply(client, errand, report->body.stored, &out->error)) {
      out->failed = link_is_up(client->link) && out->error.kind != ERROR_INTERRUPTED;
      return out->failed && client_end_errand(out, client, errand);
    }
    errand->step = report->step;
    errand->cleared = clock_now();
  }
  answer(client, report, errand->losses == MAX_LOSSES - 1 ? ANSWER_ALONE : ANSWER_GO);
  return false;
}

bool client_take_report(JobResult *out, Arena *arena, Client *client, const Report *report) {
  Errand *errand = client->errands;
  while (errand && errand->number != report->order) errand = errand->next;
  if (errand && !errand->held) hand_to(errand, report);
  bool holds = errand && is_holder(errand, report->claim);
  if (holds) errand->lease_end = link_clock(client->link) + BEATS_PER_LEASE * report->beat;

  if (errand && report->kind == REPORT_DONE) return take_result(out, arena, client, errand, report);
  if (!holds) {
    answer(client, report, ANSWER_DROP);
  } else if (report->kind == REPORT_RETURNED) {
    errand->held = false;
    errand->next_offer = 0;
  } else {
    return take_heartbeat(out, client, errand, report);
  }
  return false;
}
