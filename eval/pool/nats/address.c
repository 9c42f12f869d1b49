#include "eval/pool/nats/address.h"

#include <curl/curl.h>
#include <string.h>

#include "base/host.h"

// NULL if the URL has no such part.
static const char *part_of(Arena *arena, CURLU *url, CURLUPart part) {
  char *text = NULL;
  curl_url_get(url, part, &text, part == CURLUPART_HOST ? 0 : CURLU_URLDECODE);
  arena_defer(arena, curl_free, text);
  return text;
}

// Whether anything follows the host and the port, as the rest of a password with a `/` would.
static bool has_more(Arena *arena, CURLU *url) {
  const char *path = part_of(arena, url, CURLUPART_PATH);
  return !path || !text_equal(path, "/") || part_of(arena, url, CURLUPART_QUERY) ||
         part_of(arena, url, CURLUPART_FRAGMENT);
}

static void close_url(void *url) {
  curl_url_cleanup(url);
}

// The first server's login is that of all. If only a later one has any, a comma in a password may
// have made the start of that pass for a server, which would be shown.
static bool add_server(QueueAddress *out, Arena *arena, const char *text) {
  CURLU *url = must_allocate(curl_url());
  arena_defer(arena, close_url, url);
  if (!strstr(text, "://")) text = text_format(arena, "nats://%s", text);
  if (curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK) return false;
  const char *scheme = part_of(arena, url, CURLUPART_SCHEME);
  const char *host = part_of(arena, url, CURLUPART_HOST),
             *port = part_of(arena, url, CURLUPART_PORT);
  const char *user = part_of(arena, url, CURLUPART_USER);
  bool tls = text_equal(scheme, "tls");
  if ((!tls && !text_equal(scheme, "nats")) || (port && text_equal(port, "0")) ||
      has_more(arena, url))
    return false;
  if (!out->servers.count) out->login = (Login){tls, user, part_of(arena, url, CURLUPART_PASSWORD)};
  out->login.tls |= tls;
  out->remote |= !host_is_loopback(host);
  PUSH(arena, out->servers,
       text_format(arena, "%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : ""));
  return !user || out->login.user;
}

bool address_parse(QueueAddress *out, Arena *arena, const char *url, Error *err) {
  *out = (QueueAddress){0};
  bool ok = true;
  for (Str piece, rest = str_of(url); ok && str_split(&piece, &rest, ',');)
    ok = add_server(out, arena, str_copy(arena, str_trim(piece)));
  return (ok && out->servers.count) ||
         FAIL(err, ERROR_INPUT,
              "--queue takes nats://[USER:PASSWORD@]HOST[:PORT], or tls://…, or several of them "
              "with commas between; percent-encode the punctuation in a password, such as %%2C "
              "for a comma, or use $NATS_PASSWORD");
}
