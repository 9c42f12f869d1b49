// python.h: the user's Python with PyTorch, warm and in a sandbox. docs/pytorch.md says what it may
// do. The main process starts one server; any process that holds its door can call functions there.
//
//   Python *python = python_open(arena, &(PythonConfig){.program = option}, err);
//   if (!python || !python_start(python, err)) return false;
//   PythonSession *session = python_session(arena, python_door(python), my_modules);
//   const cJSON *reply = python_call(arena, session, &(PythonCall){"reader.read", request}, err);
//
// That calls `def read(request)` in the embedded reader.py. host/files.py is for such modules.
#pragma once

#include "base/embed.h"
#include "base/json.h"

typedef struct Python Python;

typedef struct {
  const char *program; // a path, a command or a virtual environment; NULL for the active Python
  bool unconfined;     // as in a SandboxPolicy
  // It may use GPUs and compilers. Sessions then take turns in the server itself, and one that
  // crashes or is too slow ends it. Otherwise each session is a fork of the server.
  bool gpu;
  Texts folders; // the Python modules and packages in these can be imported
  Texts preload; // modules to import once for all sessions, besides torch: "torch._dynamo"
} PythonConfig;

// Looks for no Python and starts none. All ends when the arena is freed; what `config` points to
// must last until then.
Python *python_open(Arena *arena, const PythonConfig *config, Error *err);

// Starts the server unless it is running, and waits until it has imported PyTorch. If Python or
// PyTorch is missing, the environment error has the command that installs it.
bool python_start(Python *python, Error *err);

bool python_is_running(const Python *python);

// The descriptor through which sessions reach the server, however often that is started.
int python_door(const Python *python);

// Calls that share one process, and so its modules' variables.
typedef struct PythonSession PythonSession;

// `modules`, which may be NULL, can be imported there: "reader.py" as `kernelite.reader`. The
// session connects at its first call, and ends when the arena is freed.
PythonSession *python_session(Arena *arena, int door, const EmbeddedFile *modules);

// The next call gets a new process, as it does after a crash.
void python_session_restart(PythonSession *session);

enum { PYTHON_USUAL_SECONDS = 10 };

typedef struct {
  const char *function; // "module.function": it takes the request, and returns what JSON can hold
  const cJSON *request;
  Source file;    // the user's, if the call runs one: it gets the blame for a crash
  double seconds; // of CPU time, and six times as much by the clock; 0 for the usual
} PythonCall;

// The function's result. If the user's code raises an exception, crashes, or passes a limit of time
// or memory, that is an input error with its file and line.
const cJSON *python_call(Arena *arena, PythonSession *session, const PythonCall *call, Error *err);

// Zeroed memory, the same as `kernelite.server.shared(size)`, until the arena is freed. A session
// has one such at a time.
char *python_share(Arena *arena, PythonSession *session, size_t size, Error *err);
