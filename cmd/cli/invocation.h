// invocation.h: one execution of a command, and what many commands do alike.
#pragma once

#include "cmd/report/document.h"
#include "cmd/terminal/console.h"
#include "eval/pool/nats/queue_pool.h"
#include "eval/problem/import/import.h"
#include "search/batch/sets.h"
#include "search/services.h"

// The options that many commands share. Each command keeps the rest in a struct of its own.
typedef struct {
  Texts operands;
  Texts given; // the names of the options that were given
  bool help, json;
  uint64_t seed;
  ImportConfig import;
  PoolConfig pool;
  QueueConfig queue;
} CommonArgs;

bool args_given(const CommonArgs *args, const char *option);

// One execution of a command.
typedef struct {
  Arena *arena;
  CommonArgs args;
  void *own;        // the command's own options
  Console out, log; // results, and progress
  bool rejected;    // exit status 1: a kernel was rejected, or none was found
} Invocation;

// An importer with the options of the command line.
Importer invocation_importer(Invocation *invocation, Arena *arena);

// The problem that the first operand names, in any format.
const Problem *invocation_load_problem(Invocation *invocation, Error *err);

// The problems of the sets that the operands name.
bool invocation_gather_sets(SetMembers *out, Invocation *invocation, Error *err);

// The pool of the device options, with its notices told. It is closed with the invocation's arena.
Pool *invocation_open_pool(Invocation *invocation, Error *err);

// Opens a pool for each device of a list: "sim:a100,sim:h100", or with a queue "all".
bool invocation_open_pools(Pools *out, Invocation *invocation, Error *err);

// Opens a pool that the caller closes, and whose notices are not told.
Pool *invocation_try_pool(Invocation *invocation, const char *device, Error *err);

// The queue's options, with the log for its notices.
const QueueConfig *invocation_queue(Invocation *invocation);

// Puts a line in the log of the Invocation that is its context.
NoticeFunction invocation_tell;

// Opens the pool as the search sees it, with a client for the models. Its notices go to the log.
Services *invocation_open_services(Invocation *invocation, Error *err);

// The value of --seed, or else a random one.
uint64_t invocation_seed(const Invocation *invocation);

// Makes the folder of a file that will be written, so that a bad path fails before the work.
bool invocation_prepare_output(Invocation *invocation, const char *path, Error *err);

// Writes a file that the user named. One that would be lost is kept beside it, as the log says.
bool invocation_save(Invocation *invocation, const char *path, Str content, Error *err);

// Both print to stdout, at once. The JSON is one line.
bool invocation_print_json(Invocation *invocation, const cJSON *json, Error *err);
bool invocation_print_document(Invocation *invocation, const Document *document, const char *format,
                               Error *err);
