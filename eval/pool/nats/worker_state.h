// worker_state.h: what the parts of a worker share. worker.c has the loop, intake.c pulls orders,
// tickets.c talks to their clients, and station.c runs them.
#pragma once

#include "eval/pool/nats/pulse.h"
#include "eval/pool/nats/streams.h"
#include "eval/pool/nats/worker.h"

typedef enum {
  TICKET_ASKING, // it waits for the client's answer
  TICKET_CLEARED,
  TICKET_RUNNING,
  TICKET_DONE, // it waits until the client has the result
} TicketStage;

// An order in a worker's hands.
typedef struct Ticket {
  Arena arena;
  struct Ticket *next;
  uint64_t number, step;
  Order order;
  TicketStage stage;
  bool alone;
  bool unwanted; // it runs, and ends when it has
  int misses;    // of blobs
  double heard;  // from the client, by link_clock
  const char *title;
  double started;
  Beat to_broker, to_client;
} Ticket;

// The pulls of one lane. One is out at a time.
typedef struct {
  Lane lane;
  const char *topic, *reply;
  bool prepared, pulling;
  double due; // by link_clock: when to give the pull up for lost, or to prepare again
} Intake;

// A problem that has been fetched.
typedef struct CachedProblem {
  Arena arena;
  struct CachedProblem *next;
  BlobName name;
  const Problem *problem;
} CachedProblem;

typedef struct {
  Arena arena;
  const WorkerConfig *config;
  WorkerInfo info;
  Link *link;
  Pulse *pulse;
  VEC(Intake) intakes;
  Ticket *tickets; // the oldest first
  uint64_t numbers;
  bool stopping;
  Pool *pool;
  PoolSetup setup; // of the pool
  Arena headers;   // its folders
  bool doubted;    // a job has failed on it: opening it again tells whether the device still works
  CachedProblem *problems; // the last that was used is first
} Worker;

// Gives the broker what the lanes need, and pulls if there is room.
void intake_advance(Worker *worker);
bool intake_open(Worker *worker, Error *err);
// For any letter but an answer.
void intake_take(Worker *worker, const Letter *letter);

// Whether another order could start.
bool tickets_have_room(const Worker *worker);
void ticket_begin(Worker *worker, const Letter *order);
// For a letter whose topic starts with REPORT_TOPIC.
void tickets_take_answer(Worker *worker, const Letter *letter);
// Drops those whose clients are silent.
void tickets_expire(Worker *worker);
// Asks the client to store a blob that could not be fetched, for the reason `why`.
void ticket_lack(Worker *worker, Ticket *ticket, BlobName name, const Error *why);
// After each of these the ticket may be gone.
void ticket_finish(Worker *worker, Ticket *ticket, const Outcome *outcome);
void ticket_fail(Worker *worker, Ticket *ticket, const Error *why);
// A running one must not be left in an open pool.
void ticket_hand_back(Worker *worker, Ticket *ticket);

// Starts the tickets that can start, and finishes those that have run. False if the device is lost.
bool station_advance(Worker *worker, Error *err);
void station_close(Worker *worker);

// NULL if it is not kept.
const Problem *problem_cache_find(Worker *worker, BlobName name);
const Problem *problem_cache_add(Worker *worker, BlobName name, Str message, Error *err);
void problem_cache_clear(Worker *worker);
