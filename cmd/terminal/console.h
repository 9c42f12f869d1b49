// console.h: text for stdout or stderr. All that is printed passes through unicode_printable, so
// nothing that a model or a file says can drive the terminal.
//
// On a terminal, a console can keep a live display under the lines that it has printed.
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef enum { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN } Style;

// Never copy one that has been printed to: its buffer points at its arena.
typedef struct {
  int fd;
  bool terminal; // its cursor can be moved
  bool color;
  bool live;   // a display is on the screen
  Arena arena; // for anything that is needed only until the next flush
  Buffer pending;
} Console;

Console console_open(int fd);

// Of the window; SIZE_MAX if there is none.
size_t console_columns(const Console *console);

// Nothing is written before the next flush.
PRINTF(3) void console_print(Console *console, Style style, const char *format, ...);
// Breaks `text` between words. The cursor is at column `indent`, as each later line will be.
void console_wrap(Console *console, Style style, const char *text, size_t indent);
// For a file format that has escapes of its own.
void console_put_raw(Console *console, Str bytes);

// Writes what is pending, in place of the live display. A reader that went away, as `head` does,
// is an ERROR_INTERRUPTED with no message.
bool console_flush(Console *console, Error *err);
// For progress and notices, whose loss must not stop the work. A flush frees all that the console
// holds.
void console_flush_quietly(Console *console);

// Shows what is pending as the live display, cut to the window. Off a terminal it is dropped.
void console_draw(Console *console);

// The columns that `text` takes.
size_t console_width(const char *text);
