#include "cmd/terminal/console.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/unicode.h"

#define RESET "\033[0m"
#define CLEAR_LINE "\r\033[K"
#define CLEAR_BELOW "\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum { PROSE_COLUMNS = 100 };

static const char *const styles[] = {
    [BOLD] = "\033[1m",   [DIM] = "\033[2m",     [RED] = "\033[31m",
    [GREEN] = "\033[32m", [YELLOW] = "\033[33m", [CYAN] = "\033[36m",
};

Console console_open(int fd) {
  const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
  bool terminal = isatty(fd) && !(term && text_equal(term, "dumb"));
  return (Console){.fd = fd, .terminal = terminal, .color = terminal && !(no_color && *no_color)};
}

static struct winsize window(const Console *console) {
  struct winsize size = {0};
  ioctl(console->fd, TIOCGWINSZ, &size);
  return size.ws_col && size.ws_row ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

size_t console_columns(const Console *console) {
  return console->terminal ? window(console).ws_col : SIZE_MAX;
}

static size_t character_width(uint32_t character) {
  int width = wcwidth((wchar_t)character);
  return width < 0 ? 1 : (size_t)width;
}

size_t console_width(const char *text) {
  size_t width = 0;
  for (Str rest = str_of(text); rest.size;) width += character_width(unicode_next(&rest));
  return width;
}

void console_put_raw(Console *console, Str bytes) {
  console->pending.arena = &console->arena;
  buffer_append(&console->pending, bytes);
}

void console_print(Console *console, Style style, const char *format, ...) {
  bool styled = console->color && style != PLAIN;
  if (styled) console_put_raw(console, str_of(styles[style]));
  console_put_raw(console, str_of(unicode_printable(&console->arena,
                                                    TEXT_OF_ARGUMENTS(&console->arena, format))));
  if (styled) console_put_raw(console, str_of(RESET));
}

void console_wrap(Console *console, Style style, const char *text, size_t indent) {
  size_t columns = console_columns(console), column = indent;
  columns = MIN(columns, PROSE_COLUMNS);
  Buffer lines = {.arena = &console->arena};
  for (Str word, rest = str_of(text); str_split(&word, &rest, ' ');) {
    size_t width = console_width(str_copy(&console->arena, word));
    if (column > indent && column + 1 + width > columns) {
      buffer_printf(&lines, "\n%*s", (int)indent, "");
      column = indent;
    }
    buffer_printf(&lines, "%s%.*s", column > indent ? " " : "", STR_ARG(word));
    column += width + (column > indent);
  }
  console_print(console, style, "%s\n", buffer_text(&lines));
}

static bool write_all(int fd, Str bytes) {
  while (bytes.size) {
    ssize_t written = write(fd, bytes.data, bytes.size);
    if (written >= 0)
      bytes = (Str){bytes.data + written, bytes.size - (size_t)written};
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

static void drop_pending(Console *console) {
  arena_free(&console->arena);
  console->pending = (Buffer){0};
}

static bool fail_to_write(const Console *console, Error *err) {
  if (errno == EPIPE) return FAIL(err, ERROR_INTERRUPTED, "%s", "");
  return FAIL_ERRNO(err, "cannot write to %s", console->fd == STDOUT_FILENO ? "stdout" : "stderr");
}

bool console_flush(Console *console, Error *err) {
  if (console->live) write_all(console->fd, str_of(CLEAR_LINE CLEAR_BELOW));
  console->live = false;
  bool ok = write_all(console->fd, (Str){console->pending.data, console->pending.size}) ||
            fail_to_write(console, err);
  drop_pending(console);
  return ok;
}

void console_flush_quietly(Console *console) {
  Error ignored;
  console_flush(console, &ignored);
}

// Keeps the styles of what is cut off, so that each still ends.
static void append_clipped(Buffer *frame, Str line, size_t columns) {
  size_t column = 0;
  bool in_style = false;
  while (line.size) {
    const char *start = line.data;
    uint32_t character = unicode_next(&line);
    in_style = in_style || character == '\033';
    if (!in_style) column += character_width(character);
    if (in_style || column <= columns) buffer_append(frame, str_between(start, line.data));
    in_style = in_style && character != 'm';
  }
}

static bool in_background(const Console *console) {
  pid_t foreground = tcgetpgrp(console->fd);
  return foreground > 0 && foreground != getpgrp();
}

// The cursor is left on an empty line above the display. However the terminal then rewraps the
// lines below it, the next frame starts in the right place; and there is no mode to restore.
void console_draw(Console *console) {
  if (console->terminal && console->pending.size && !in_background(console)) {
    struct winsize size = window(console);
    Buffer frame = {.arena = &console->arena};
    buffer_puts(&frame, WRAP_OFF CLEAR_LINE);
    Str line, rest = buffer_str(&console->pending);
    int rows = 0;
    for (; rows + 1 < size.ws_row && str_split(&line, &rest, '\n'); rows++) {
      buffer_puts(&frame, "\n" CLEAR_LINE);
      append_clipped(&frame, line, size.ws_col - 1u);
    }
    buffer_puts(&frame, CLEAR_BELOW "\r" WRAP_ON);
    if (rows) buffer_printf(&frame, "\033[%dA", rows);
    console->live = write_all(console->fd, buffer_str(&frame));
  }
  drop_pending(console);
}
