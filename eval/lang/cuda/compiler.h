// compiler.h: NVRTC, in a warm server that is sandboxed and forks for each compile.
//
// The main process starts one server and hands a connection to each runner. The server remembers
// results by the content of the request, for all of its connections.
#pragma once

#include "eval/lang/cuda/request.h"

typedef struct Compiler Compiler;

// Starts `kernelite-compiler`, which lies beside this program, without waiting for it to warm up.
// Unless `unconfined` allows it, it refuses where files cannot be confined.
// Sources may include any file below `includes`; a folder that is missing is an input error.
Compiler *compiler_start(Texts includes, bool unconfined, Error *err);

// Ends the server and all that it forked.
void compiler_stop(Compiler *compiler);

// A new connection, close-on-exec, for one request at a time; or -1. The caller closes it.
// A server that has died is started again.
int compiler_connect(Compiler *compiler, Error *err);

// False means that the compiler itself failed. A source that does not compile, or not within the
// limits, is a `compile_error` finding; a misused tunable or an entry that is no __global__
// function of the source is `malformed`.
bool compile(Binary *out, Finding *finding, Arena *arena, int connection,
             const CompileRequest *request, Error *err);
