// lines.h: JSON lines over two streams, for an event loop that must never wait on either.
#pragma once

#include "base/json.h"

enum { LINE_MAX_BYTES = 16 * MIB };

typedef struct {
  int64_t number;    // from 1
  const char *text;  // as UTF-8
  const cJSON *json; // NULL if the line is too long or is no JSON,
  Error error;       // as this says
} JsonLine;

// Start one as `{.fd = fd}`. It takes UTF-8, with any line ending.
typedef struct {
  int fd;
  bool ended; // the stream has; there may still be a line to take

  char chunk[64 * KIB];
  size_t at, end;    // what is left of the chunk
  bool after_return; // the last byte was CR
  int64_t lines;     // that have ended
  size_t line_size;  // of the next one so far,
  Buffer line;       // of which this holds no more than the limit
  Arena arena;
} LineReader;

// Reads once. Call it when the stream is ready and lines_next has no line.
bool lines_read(LineReader *reader, Error *err);

// Takes the next line that is not blank, if there is a whole one.
bool lines_next(JsonLine *out, Arena *arena, LineReader *reader);

void lines_close_reader(LineReader *reader);

// Start one as `{.fd = fd}`. It keeps what the stream does not take yet.
typedef struct {
  int fd;
  Buffer pending;
  size_t sent; // of that
  Arena arena;
} LineWriter;

void lines_put(LineWriter *writer, const cJSON *json);

// Writes as much as goes without waiting. A reader that went away is an ERROR_INTERRUPTED with no
// message.
bool lines_write(LineWriter *writer, Error *err);

void lines_close_writer(LineWriter *writer);
