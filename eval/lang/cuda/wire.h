// wire.h: the messages between `compile` and the server. Each side distrusts the other's.
//
// Neither holds the file's name, so that equal sources are equal requests, with one reply.
#pragma once

#include "eval/lang/cuda/request.h"

enum { WIRE_MAX_REQUEST = 16 * MIB, WIRE_MAX_REPLY = 32 * MIB };

// The server's descriptor on which each byte comes with a new connection.
enum { WIRE_CONTROL_FD = 3 };

Str wire_write_request(Arena *arena, const CompileRequest *request);

// The source is named COMPILED_NAME. A message must have a NUL after it.
bool wire_read_request(CompileRequest *out, Arena *arena, Str message, Error *err);

// The three kinds of reply.
Str wire_write_binary(Arena *arena, const Binary *binary);
Str wire_write_finding(Arena *arena, const Finding *finding);
Str wire_write_failure(Arena *arena, const Error *failure);
bool wire_is_failure(Str reply);

// As `compile` returns it, with the request's names.
bool wire_read_reply(Binary *out, Finding *finding, Arena *arena, Str message,
                     const CompileRequest *request, Error *err);
