#include "cmd/serve/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/unicode.h"

bool lines_read(LineReader *reader, Error *err) {
  ssize_t size = read(reader->fd, reader->chunk, sizeof reader->chunk);
  if (size < 0) return errno == EAGAIN || errno == EINTR || FAIL_ERRNO(err, "cannot read stdin");
  reader->at = 0;
  reader->end = (size_t)size;
  reader->ended = size == 0;

  return true;
}

static void start_line(LineReader *reader) {
  arena_free(&reader->arena);
  reader->line = (Buffer){0};
  reader->line_size = 0;
}

// True if the byte ends a line.
static bool take_byte(LineReader *reader, char byte) {
  bool second_half = byte == '\n' && reader->after_return;
  reader->after_return = byte == '\r';
  if (second_half) return false;
  reader->line.arena = &reader->arena;
  if (++reader->line_size <= LINE_MAX_BYTES) buffer_putc(&reader->line, byte);
  return byte == '\n' || byte == '\r';
}

// False if the line is blank.
static bool end_line(JsonLine *out, Arena *arena, LineReader *reader) {
  *out = (JsonLine){++reader->lines, .text = ""};
  if (reader->line_size > LINE_MAX_BYTES) {
    error_set(&out->error, ERROR_INPUT, "line %" PRId64 " is longer than the limit of %zu MiB",
              out->number, LINE_MAX_BYTES / MIB);
    return true;
  }
  const char *name = text_format(arena, "line %" PRId64, out->number);
  const char *text = unicode_decode(arena, name, buffer_str(&reader->line), &out->error);
  if (!text) return true;
  out->text = text;
  if (!str_trim(str_of(out->text)).size) return false;
  Error error;
  out->json = json_parse(arena, (Source){"", out->text}, &error);
  // The parser counts the lines of this one text.
  if (!out->json) error_set(&out->error, ERROR_INPUT, "%s:%s", name, strchr(error.message, ' '));
  return true;
}

bool lines_next(JsonLine *out, Arena *arena, LineReader *reader) {
  while (reader->at < reader->end || (reader->ended && reader->line_size)) {
    if (!reader->ended && !take_byte(reader, reader->chunk[reader->at++])) continue;
    bool found = end_line(out, arena, reader);
    start_line(reader);
    if (found) return true;
  }
  return false;
}

void lines_close_reader(LineReader *reader) {
  start_line(reader);
}

void lines_put(LineWriter *writer, const cJSON *json) {
  SCOPED Arena arena = {0};
  const char *text = json_print(&arena, json);
  // JSON escapes only some of the characters that a terminal acts on.
  if (isatty(writer->fd)) text = unicode_printable(&arena, text);
  writer->pending.arena = &writer->arena;
  buffer_printf(&writer->pending, "%s\n", text);
}

// The stream is shared with other processes, so it is left blocking: a pipe that is ready takes
// PIPE_BUF bytes at once.
bool lines_write(LineWriter *writer, Error *err) {
  while (writer->sent < writer->pending.size) {
    if (poll(&(struct pollfd){.fd = writer->fd, .events = POLLOUT}, 1, 0) <= 0) return true;
    ssize_t written = write(writer->fd, writer->pending.data + writer->sent,
                            MIN(writer->pending.size - writer->sent, PIPE_BUF));
    if (written < 0 && errno == EPIPE) return FAIL(err, ERROR_INTERRUPTED, "%s", "");
    if (written < 0)
      return errno == EAGAIN || errno == EINTR || FAIL_ERRNO(err, "cannot write to stdout");
    writer->sent += (size_t)written;
  }
  lines_close_writer(writer);
  return true;
}

void lines_close_writer(LineWriter *writer) {
  arena_free(&writer->arena);
  *writer = (LineWriter){.fd = writer->fd};
}
