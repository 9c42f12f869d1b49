// Workers, clients and the broker come and go.
#include <signal.h>

#include "eval/pool/nats/client.h"
#include "tests/eval/pool/nats/rig.h"

TEST(heartbeats_keep_a_job_that_outlasts_its_lease) {
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .slots = 2, .beat = 2 * QUICK_BEAT);
  Pool *pool = rig_client(rig);
  submit(pool, "WAIT=3", NULL);
  next_success(pool);
  assert_int_equal(daemon_count(worker, STARTED), 1);
  assert_string_equal(buffer_text(&rig->notices), "");
}

TEST(the_job_of_a_worker_that_froze_goes_to_another_and_counts_once) {
  Rig *rig = rig_start("");
  Daemon *first = HIRE(rig, .name = "first", .beat = QUICK_BEAT);
  Pool *pool = rig_client(rig);
  const char *gated = gated_source();
  submit(pool, gated, NULL);
  attend_until(pool, first, STARTED, 1);
  kill(first->pid, SIGSTOP);
  Daemon *second = HIRE(rig, .name = "second", .beat = QUICK_BEAT);
  open_gate(gated);
  assert_contains(next_success(pool).evaluation.worker, "second");
  assert_contains(buffer_text(&rig->notices), "the worker first stopped answering");

  assert_int_equal(daemon_stop(second, SIGTERM), 0);
  kill(first->pid, SIGCONT);
  attend_until(pool, first, ": ok", 1);
  submit(pool, "", NULL);
  assert_string_equal(next_success(pool).evaluation.message, "0 bytes");
  assert_int_equal(pool->pending, 0);
}

TEST(a_job_that_kills_workers_is_given_up_and_its_neighbour_is_not) {
  Rig *rig = rig_start("");
  Waiting waiting = {.slots = 2, .beat = QUICK_BEAT};
  Daemon *worker = rig_hire(rig, waiting);
  Pool *pool = rig_client(rig);
  const char *gates[] = {gated_source(), gated_source()};
  submit(pool, gates[0], NULL);
  submit(pool, text_format(test_arena, "%s POISON", gates[1]), rig);
  for (int deaths = 1; deaths < MAX_LOSSES; deaths++) {
    attend_until(pool, worker, STARTED, 2);
    daemon_stop(worker, SIGKILL);
    worker = rig_hire(rig, waiting);
  }
  attend_until(pool, worker, STARTED, 1);
  rig_hire(rig, waiting);
  open_gate(gates[1]);
  JobResult poison = next_result(pool);
  assert_ptr_equal(poison.tag, rig);
  assert_true(poison.failed && poison.given_up);
  assert_int_equal(poison.error.kind, ERROR_ENVIRONMENT);
  assert_contains(poison.error.message, "gave up on k.cu after 3 workers");
  open_gate(gates[0]);
  next_success(pool);
}

TEST(a_worker_that_is_stopped_hands_its_job_back_at_no_cost) {
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .slots = 2);
  Pool *pool = rig_client(rig);
  const char *gated = gated_source();
  submit(pool, gated, NULL);
  for (int i = 0; i < MAX_LOSSES; i++) {
    attend_until(pool, worker, STARTED, 1);
    assert_int_equal(daemon_stop(worker, SIGTERM), 0);
    assert_int_equal(daemon_count(worker, "handed back 1 job"), 1);
    worker = HIRE(rig, .slots = 2);
  }
  open_gate(gated);
  next_success(pool);
  assert_lacks(buffer_text(&rig->notices), "stopped answering");
}

TEST(a_worker_whose_device_broke_leaves_the_next_job_to_others) {
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .name = "broken");
  Pool *pool = rig_client(rig);
  submit(pool, "BREAK", NULL);
  assert_string_equal(next_result(pool).error.message, "on the worker broken: it broke");
  submit(pool, "", NULL);
  attend_until(pool, worker, "the device is broken", 1);
  assert_int_equal(daemon_stop(worker, 0), ERROR_ENVIRONMENT);
  HIRE(rig, .name = "sound");
  next_success(pool);
}

static void outlive_broker(bool with_store) {
  enum { WAITING = 4 };
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .beat = 1);
  Pool *pool = rig_client(rig);
  const char *gated = gated_source();
  submit(pool, gated, NULL);
  Job other = {JOB_JUDGE, problem_with("baseline.cu", small_problem()->reference.text),
               .kernel = {"k.cu", ""}};
  for (int i = 0; i < WAITING; i++) pool_submit(pool, &other, false, NULL);
  attend_until(pool, worker, STARTED, 1);
  daemon_stop(rig->broker.daemon, SIGKILL);
  attend_until_told(pool, rig, "lost the broker");
  open_gate(gated);
  attend_until(pool, worker, ": ok", 1);
  assert_ok(broker_revive(&rig->broker, with_store, &test_error));
  for (int i = 0; i <= WAITING; i++) next_success(pool);
  assert_int_equal(daemon_count(worker, STARTED), 1 + WAITING);
  assert_contains(buffer_text(&rig->notices), "is back");
}

TEST(no_work_is_lost_or_repeated_when_the_broker_restarts) {
  outlive_broker(true);
}

TEST(nor_when_it_has_lost_its_store) {
  outlive_broker(false);
}

TEST(a_client_that_has_gone_leaves_no_work) {
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .name = "w");
  Pool *gone = queue_open(&rig->queue, &(PoolConfig){0}, &test_error);
  assert_ok(gone);
  const char *gated = gated_source();
  for (int i = 0; i < 5; i++) submit(gone, gated, NULL);
  attend_until(gone, worker, STARTED, 1);
  pool_close(gone);
  Pool *pool = rig_client(rig);
  open_gate(gated);
  submit(pool, "", NULL);
  next_success(pool);
  assert_int_equal(daemon_count(worker, STARTED), 2);
}

TEST(a_client_that_pauses_holds_up_no_other_and_goes_on_later) {
  Rig *rig = rig_start("");
  HIRE(rig, .beat = QUICK_BEAT);
  Pool *paused = rig_client(rig), *other = rig_client(rig);
  submit(paused, "", NULL);
  JobResult none;
  assert_false(pool_collect(&none, test_arena, paused));
  submit(other, "", NULL);
  next_success(other);
  next_success(paused);
}

TEST(a_wait_for_what_has_gone_is_told_and_has_an_end) {
  Rig *rig = rig_start("");
  Daemon *worker = HIRE(rig, .beat = QUICK_BEAT);
  rig->queue.wait = 0.5;
  Pool *pool = rig_client(rig);
  daemon_stop(worker, SIGKILL);
  submit(pool, "", NULL);
  assert_contains(next_result(pool).error.message, "has no worker of h100-pcie");
  assert_contains(buffer_text(&rig->notices), "waiting up to");

  HIRE(rig, .name = "w");
  pool = rig_client(rig);
  daemon_stop(rig->broker.daemon, SIGKILL);
  submit(pool, "", NULL);
  assert_contains(next_result(pool).error.message, "has been gone for");
  assert_fails(rig_try_client(rig, (PoolConfig){0}), "start one with `nats-server -js`");
}
