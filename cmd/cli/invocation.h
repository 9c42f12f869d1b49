// invocation.h: one execution of a command, and what many commands do alike.
#pragma once

#include "cmd/report/document.h"
#include "cmd/terminal/console.h"
#include "eval/pool/nats/client.h"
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
  const struct Command *const *commands; // all of the program's, ending with NULL
  CommonArgs args;
  void *own;        // the command's own options
  Console out, log; // results, and progress
  bool rejected;    // exit status 1: a kernel was rejected, or none was found
} Invocation;

// Puts a line in the log of the Invocation that is its context.
NoticeFunction invocation_tell;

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
