// What Python answers to a call or, if that starts with no brace, what it leaves as it dies. It is
// part of the target `messages`.
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/channel.h"
#include "eval/python/python.h"
#include "tests/fuzz/target.h"

typedef struct {
  int listener[2], file;
  Str says;
} StandIn;

static void *answer_once(void *context) {
  StandIn *python = context;
  Arena arena = {0};
  Str heard;
  Error err;
  int connection = channel_receive_fd(python->listener[1]);
  for (int i = 0; i < 2; i++) PROMISE(channel_send_fd(connection, python->file));
  for (int i = 0; i < 2; i++)
    PROMISE(channel_receive(&heard, &arena, connection, MIB, INFINITY, &err));
  if (python->says.data[0] == '{') PROMISE(channel_send(connection, python->says, INFINITY, &err));
  close(connection);
  arena_free(&arena);
  return NULL;
}

static bool call(Arena *arena, Str input) {
  StandIn python = {.file = memfd_create("last words", 0), .says = input};
  pthread_t thread;
  PROMISE(write(python.file, input.data, input.size) == (ssize_t)input.size);
  PROMISE(socketpair(AF_UNIX, SOCK_STREAM, 0, python.listener) == 0);
  PROMISE(pthread_create(&thread, NULL, answer_once, &python) == 0);
  PythonSession *session = python_session(arena, python.listener[0], NULL);
  PythonCall request = {"m.f", .file = {"é.py", "def f():\n  pass"}};
  bool answered = python_call(arena, session, &request, &(Error){0});
  pthread_join(thread, NULL);
  close(python.listener[0]), close(python.listener[1]), close(python.file);
  return answered;
}

// A thread costs too much for the inputs that are meant for other readers.
static bool run(Arena *arena, Str input) {
  bool is_meant = strstr(input.data, "\"result\"") || strstr(input.data, "\"ending\"") ||
                  strstr(input.data, "File ");
  return is_meant && call(arena, input);
}

static void seed(Seeds *seeds) {
  seeds_add(seeds, str_of("{\"result\": {\"us\": [1.5]}}"));
  seeds_add(seeds, str_of("{\"result\": null, \"ending\": true}"));
  seeds_add(seeds, str_of("{\"error\": \"no\", \"bad_input\": true, \"ending\": false}"));
  seeds_add(seeds, str_of("Fatal Python error: Aborted\n  File \"\\xe9.py\", line 2 in f\n"));
}

const Target fuzz_python = {"messages", run, seed};
