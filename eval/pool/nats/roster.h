// roster.h: the workers that have lately answered a client's roll calls.
#pragma once

#include "eval/pool/nats/link.h"

#define ROSTER_TOPIC "roll"

// Start one as `Roster roster = {.arena = arena, .link = link}`.
typedef struct {
  Arena *arena;
  Link *link;
  WorkerInfos workers;
  VEC(double) heard; // by link_clock, for each of the workers
  double next_call;  // the same; 0 for at once
  double changed;    // when a worker last came or went, by clock_now
  bool deserted;     // nobody listened to the last call
} Roster;

// Calls the roll when it is time, and forgets those that have gone silent.
void roster_advance(Roster *roster);

// For a message of ROSTER_TOPIC.
void roster_take(Roster *roster, const LinkMessage *received);

// Waits until the workers have answered, and for as long as the config allows until one is of the
// kind `name`; with NULL, any worker will do. Other messages are lost meanwhile. If there is none,
// the error says what to do.
bool roster_gather(Roster *roster, const QueueConfig *config, const char *name, Error *err);

// "h100-pcie (2 workers), sim:a100 (1 worker)", for these kinds.
const char *roster_describe(Arena *arena, const Roster *roster, WorkerInfos kinds);
