// worker_state.h: what the parts of a worker share. worker.c has the loop, intake.c pulls orders,
// tickets.c talks to their clients, and station.c runs them.
#pragma once

#include "eval/pool/nats/problem_cache.h"
#include "eval/pool/nats/pulse.h"
#include "eval/pool/nats/streams.h"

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
  ProblemCache problems;
} Worker;
