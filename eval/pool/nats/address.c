#include "eval/pool/nats/address.h"

#include <stdlib.h>
#include <string.h>

#include "eval/pool/nats/credentials.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { MAX_PORT = 65535 };

static char *percent_decode(Arena *arena, Str text) {
  Buffer decoded = {.arena = arena};
  for (const char *c = str_copy(arena, text); *c; c++) {
    bool escaped = *c == '%' && strspn(c + 1, "0123456789abcdefABCDEF") >= 2;
    buffer_putc(&decoded, escaped ? (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16) : *c);
    if (escaped) c += 2;
  }
  return buffer_text(&decoded);
}

// The library would take a missing host for localhost.
static bool is_place(const char *place) {
  size_t host =
      *place == '[' ? strspn(place + 1, ALPHANUMERIC ":.%") + 1 : strspn(place, ALPHANUMERIC ".-_");
  if (*place == '[' && (host == 1 || place[host++] != ']')) return false;
  const char *port = place + host;
  if (host == 0 || !*port) return host > 0;
  size_t digits = strspn(port + 1, "0123456789");
  long number = strtol(port + 1, NULL, 10);
  return *port == ':' && !port[1 + digits] && number >= 1 && number <= MAX_PORT;
}

// Returns its HOST[:PORT], or NULL.
static const char *parse_server(Login *out, Arena *arena, Str piece) {
  char *text = str_copy(arena, str_trim(piece));
  *out = (Login){.tls = text_starts_with(text, "tls://")};
  if (out->tls || text_starts_with(text, "nats://")) text = strchr(text, '/') + 2;
  if (text_ends_with(text, "/")) text[strlen(text) - 1] = '\0';
  if (strstr(text, "://")) return NULL;
  const char *at = strrchr(text, '@'), *colon = strchrnul(text, ':');
  if (at) out->user = percent_decode(arena, str_between(text, MIN(colon, at)));
  if (at && colon < at) out->password = percent_decode(arena, str_between(colon + 1, at));
  const char *place = at ? at + 1 : text;
  return is_place(place) ? place : NULL;
}

// The first server's login is that of all. If only a later one has any, a comma in a password may
// have made the start of that pass for a server, which would be shown.
static bool parse_servers(Login *first, Texts *places, Arena *arena, const char *url) {
  for (Str piece, rest = str_of(url); str_split(&piece, &rest, ',');) {
    Login login;
    const char *place = parse_server(&login, arena, piece);
    if (!place) return false;
    if (!places->count) *first = login;
    if (login.user && !first->user) return false;
    first->tls |= login.tls;
    PUSH(arena, *places, text_format(arena, "%s://%s", login.tls ? "tls" : "nats", place));
  }
  return places->count > 0;
}

const char *address_apply(natsOptions *options, Arena *arena, const char *url, Error *err) {
  Login first = {0};
  Texts places = {0};
  if (!parse_servers(&first, &places, arena, url)) {
    error_set(err, ERROR_INPUT,
              "--queue takes nats://[USER:PASSWORD@]HOST[:PORT], or tls://…, or several of them "
              "with commas between; write a comma in a password as %%2C");
    return NULL;
  }
  natsOptions_SetServers(options, places.items, (int)places.count);
  return credentials_apply(options, arena, first, err) ? texts_join(arena, places, ",") : NULL;
}
