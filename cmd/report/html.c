#include "cmd/report/html.h"

#include <stdlib.h>

#include "base/unicode.h"

static void put_escaped(Buffer *out, const char *text) {
  static const char *const entities[] = {
      ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
  SCOPED Arena scratch = {0};
  for (const char *at = unicode_printable(&scratch, text); *at; at++) {
    unsigned char byte = (unsigned char)*at;
    if (byte < COUNT(entities) && entities[byte])
      buffer_puts(out, entities[byte]);
    else
      buffer_putc(out, *at);
  }
}

void html_printf(Buffer *out, const char *format, ...) {
  va_list args;
  va_start(args, format);
  for (const char *at = format; *at; at++) {
    if (*at != '%') {
      buffer_putc(out, *at);
      continue;
    }
    switch (*++at) {
    case '%': buffer_putc(out, '%'); break;
    case 's': put_escaped(out, va_arg(args, const char *)); break;
    case 'd': buffer_printf(out, "%d", va_arg(args, int)); break;
    case 'f': buffer_printf(out, "%.1f", va_arg(args, double)); break;
    case 'z': buffer_printf(out, "%zu", va_arg(args, size_t)), at++; break;
    default: abort();
    }
  }
  va_end(args);
}
