// What a queue's clients and workers send each other. It is part of the target `messages`.
#include "eval/pool/nats/streams.h"
#include "eval/pool/nats/wire.h"
#include "tests/fuzz/target.h"

static bool run(Arena *arena, Str input) {
  WorkerInfo info;
  JobMessage order;
  WorkerReport report;
  ClientReply answer;
  Error err;
  streams_check_receipt(input, &err);
  if (worker_info_decode(&info, input, &err))
    PROMISE(worker_info_decode(&info, worker_info_encode(arena, &info), &err));
  else if (job_message_decode(&order, arena, input, &err))
    PROMISE(job_message_decode(&order, arena, job_message_encode(arena, &order), &err));
  else if (report_decode(&report, arena, input, &err))
    PROMISE(report_decode(&report, arena, report_encode(arena, &report), &err));
  else
    return client_reply_decode(&answer, input, &err);
  return true;
}

static void seed(Seeds *seeds) {
  Arena *arena = seeds->arena;
  const PeerId peer = {"0123456789abcdef"};
  Hasher hasher = hash_begin();
  const BlobName blob = {hash_end(&hasher), 5};
  WorkerInfo info = worker_info_begin();
  info.id = peer, info.slots = 1, info.beat = 1;
  info.device = (DeviceInfo){.id = "sim:t4", .chip.sm_count = 40};
  JobMessage order = {peer, 1, .setup.headers = blob, .problem = blob, .job.bytes = str_of("{}")};
  WorkerReport report = {REPORT_DONE, {peer, 2}, 1, 3, "node", 1, .body.stored = blob};
  seeds_add(seeds, worker_info_encode(arena, &info));
  seeds_add(seeds, job_message_encode(arena, &order));
  seeds_add(seeds, report_encode(arena, &report));
  seeds_add(seeds, client_reply_encode(arena, &(ClientReply){CLIENT_REPLY_DROP, 3}));
  seeds_add(seeds, str_of("{\"error\": {\"code\": 503, \"description\": \"full\"}}"));
}

const Target fuzz_queue = {"messages", run, seed};
