// Jobs and their files reach the right workers, and results come back.

#include "eval/pool/nats/streams.h"
#include "tests/eval/pool/nats/rig.h"

TEST(each_job_runs_once_and_comes_back_to_its_own_client) {
  enum { JOBS = 40 };
  Rig *rig = rig_start("");
  Daemon *a = HIRE(rig, .name = "a", .slots = 3), *b = HIRE(rig, .name = "b", .slots = 2);
  Pool *clients[] = {rig_client(rig), rig_client(rig)};
  assert_int_equal(clients[0]->capacity, 5);
  int results[JOBS] = {0};
  for (int i = 0; i < JOBS; i++)
    submit(clients[i % 2], text_format(test_arena, "WAIT=0.01%*s", i, ""), &results[i]);
  for (int i = 0; i < JOBS; i++) {
    JobResult result;
    assert_ok(pools_wait(&result, test_arena, (Pools){clients, .count = 2}, &test_error));
    int *count = result.tag;
    assert_int_equal(++*count, 1);
    assert_string_equal(result.evaluation.message,
                        text_format(test_arena, "%td bytes", 9 + count - results));
    assert_string_equal(result.evaluation.kernel, "k.cu");
    assert_string_equal(result.evaluation.device, "h100-pcie");
    assert_string_equal(result.evaluation.worker + 1, "/cuda:0");
  }
  assert_int_equal(daemon_count(a, STARTED) + daemon_count(b, STARTED), JOBS);
  assert_true(daemon_count(a, STARTED) && daemon_count(b, STARTED));
}

TEST(a_job_goes_only_to_the_kind_that_was_named) {
  Rig *rig = rig_start("");
  assert_fails(rig_try_client(rig, (PoolConfig){0}), "there is no worker at nats://127.0.0.1:");
  assert_contains(test_error.message, "kernelite worker --queue");
  Daemon *gpu = HIRE(rig, .name = "gpu"), *sim = HIRE(rig, .name = "sim", .chip = "sim:h100");
  assert_fails(rig_try_client(rig, (PoolConfig){0}), "name one with --device");
  assert_contains(test_error.message, "sim:h100 (1 worker)");
  assert_fails(rig_try_client(rig, (PoolConfig){.device = "cuda:0"}), "names one kind of chip");
  assert_fails(rig_try_client(rig, (PoolConfig){"sim", .cache = "warm"}), "needs a GPU");
  Pool *pool = rig_try_client(rig, (PoolConfig){.device = "H100"});
  assert_ok(pool);
  assert_contains(pool->notices.items[0], "using h100-pcie (1 worker)");
  for (int i = 0; i < 6; i++) submit(pool, "", NULL);
  for (int i = 0; i < 6; i++) assert_true(next_success(pool).evaluation.measured);
  assert_int_equal(daemon_count(gpu, STARTED), 6);
  assert_int_equal(daemon_count(sim, STARTED), 0);
}

static void close_link(void *link) {
  link_close(link);
}

static Link *open_link(Rig *rig) {
  Link *link = link_open(&rig->queue, &test_error);
  arena_defer(test_arena, close_link, link);
  assert_ok(link && streams_prepare(link, &test_error));
  return link;
}

TEST(a_worker_of_another_version_is_named_and_not_used) {
  Rig *rig = rig_start("");
  Link *link = open_link(rig);
  WorkerInfo old = {
      link_id(link), "old",    "0.0.9", QUEUE_PROTOCOL, {"sim:t4", .chip.sm_count = 1},
      .slots = 1,    .beat = 1};
  assert_ok(link_answer_rolls(link, worker_info_encode(test_arena, &old), &test_error));
  assert_fails(rig_try_client(rig, (PoolConfig){0}), "workers of kernelite 0.0.9");
}

TEST(each_client_gets_its_own_settings) {
  Rig *rig = rig_start("");
  HIRE(rig, .slots = 4);
  Pool *clients[] = {rig_client(rig),
                     rig_try_client(rig, (PoolConfig){.no_screen = true, .cache = "warm"})};
  assert_ok(clients[1]);
  assert_string_equal(clients[1]->device.chip.name, "NVIDIA H100 PCIe, warm cache");
  static char *const wanted[] = {"9 bytes", "9 bytes, unscreened, warm"};
  for (int i = 0; i < 12; i++) submit(clients[i % 2], "WAIT=0.01", wanted[i % 2]);
  for (int i = 0; i < 12; i++) {
    JobResult result;
    assert_ok(pools_wait(&result, test_arena, (Pools){clients, .count = 2}, &test_error));
    assert_string_equal(result.evaluation.message, result.tag);
  }
}

static const char *long_text(const char *start, int size) {
  return text_format(test_arena, "%-*s", size, start);
}

static uint64_t stored_chunks(Link *link) {
  jsStreamInfo *info;
  assert_int_equal(js_GetStreamInfo(&info, link_jetstream(link), "KERNELITE_BLOBS", NULL, NULL),
                   NATS_OK);
  uint64_t count = info->State.LastSeq;
  jsStreamInfo_Destroy(info);
  return count;
}

TEST(what_is_larger_than_a_message_travels_whole) {
  enum { SIZE = 1200000 };
  Rig *rig = rig_start("");
  HIRE(rig, .name = "w");
  Pool *pool = rig_client(rig);
  Job job = {JOB_JUDGE, problem_with("seeds/long.cu", long_text("", 600000)),
             .kernel = {"k.cu", long_text("DUMP=1200000", SIZE)}, .dump = true};
  pool_submit(pool, &job, false, NULL);
  JobResult result = next_success(pool);
  assert_string_equal(result.evaluation.message, "1200000 bytes");
  assert_int_equal(result.dump.count, 1);
  Str bytes = result.dump.items[0].bytes;
  assert_int_equal(bytes.size, SIZE);
  for (size_t i = 0; i < SIZE; i += 997) assert_int_equal((unsigned char)bytes.data[i], i % 251);
}

TEST(a_problem_is_stored_once_mended_if_damaged_and_then_kept_by_the_workers) {
  Rig *rig = rig_start("");
  for (int i = 0; i < 3; i++) HIRE(rig, .name = "w");
  Link *link = open_link(rig);
  Str message = problem_encode(test_arena, small_problem()), damaged = message;
  damaged.data = long_text("{}", (int)message.size);
  assert_ok(blob_put(link, blob_name(message), damaged, &test_error));
  assert_fails(blob_get(&damaged, test_arena, link, blob_name(message), &test_error),
               "does not match its hash");

  Pool *pool = rig_client(rig);
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 3; i++) submit(pool, "WAIT=0.3", NULL);
    for (int i = 0; i < 3; i++) next_success(pool);
    assert_int_equal(stored_chunks(link), 2);
    assert_int_equal(js_PurgeStream(link_jetstream(link), "KERNELITE_BLOBS", NULL, NULL), NATS_OK);
  }
}

TEST(python_goes_only_to_a_worker_with_leave) {
  Rig *rig = rig_start("");
  Daemon *strict = HIRE(rig, .name = "strict");
  Job job = {JOB_JUDGE, problem_with("check.py", "def run(*tensors): return True\n"),
             .kernel = {"k.cu", ""}};
  Pool *pool = rig_client(rig);
  pool_submit(pool, &job, false, NULL);
  JobResult result = next_result(pool);
  assert_true(result.failed);
  assert_contains(result.error.message, "--allow-python");

  HIRE(rig, .name = "lenient", .python = true);
  pool = rig_client(rig);
  for (int i = 0; i < 4; i++) pool_submit(pool, &job, false, NULL);
  for (int i = 0; i < 4; i++) assert_contains(next_success(pool).evaluation.worker, "lenient");
  assert_int_equal(daemon_count(strict, STARTED), 0);
}

static WorkerReport next_report(Link *link) {
  LinkMessage received;
  while (!link_receive(&received, test_arena, link) || !text_equal(received.topic, REPORT_TOPIC))
    poll(&(struct pollfd){.fd = link_fd(link), .events = POLLIN}, 1, 100);
  WorkerReport report;
  assert_ok(report_decode(&report, test_arena, received.body, &test_error));
  return report;
}

// The client is played by hand, since the real one keeps to the lanes.
TEST(a_worker_drops_nonsense_and_refuses_python_that_comes_in_the_wrong_lane) {
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .name = "w");
  Link *link = open_link(rig);
  Lane lane = kind_lane(&rig_client(rig)->device, false);
  streams_offer(link, lane, 1, str_of("{]"), NULL);
  Str problem = problem_encode(test_arena, problem_with("check.py", "def run(*tensors): pass\n"));
  JobMessage order = {link_id(link), 2, .problem = blob_name(problem),
                      .job.bytes = job_encode(test_arena, &(Job){.kernel = {"k.cu", ""}}, false)};
  assert_ok(blob_put(link, order.problem, problem, &test_error));
  streams_offer(link, lane, 2, job_message_encode(test_arena, &order), NULL);
  WorkerReport report = next_report(link);
  link_send(link, link_subject(test_arena, report.claim.worker, REPORT_TOPIC ".2"), NULL,
            client_reply_encode(test_arena, &(ClientReply){CLIENT_REPLY_GO, report.step}));
  while (report.kind != REPORT_DONE) report = next_report(link);
  assert_contains(report.body.bytes.data, "needs --allow-python");
  assert_int_equal(daemon_count(worker, "makes no sense"), 1);
  assert_int_equal(daemon_count(worker, STARTED), 0);
}
