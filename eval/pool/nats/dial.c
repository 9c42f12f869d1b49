#include "eval/pool/nats/dial.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/host.h"
#include "base/interrupt.h"

// ---- NATS's own ways to sign in, and TLS, as the NATS_… variables ask for them

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// The library writes these into JSON as they are.
static const char *escaped(Arena *arena, const char *secret) {
  Buffer text = {.arena = arena};
  for (const char *c = secret; c && *c; c++) {
    if (*c == '"' || *c == '\\' || (unsigned char)*c < ' ')
      buffer_printf(&text, "\\u%04x", *c);
    else
      buffer_putc(&text, *c);
  }
  return buffer_text(&text);
}

static void apply_password(natsOptions *options, Arena *arena, Login login) {
  if (!login.user) {
    login.user = variable("NATS_USER");
    login.password = variable("NATS_PASSWORD");
  }
  const char *token = login.user ? login.user : variable("NATS_TOKEN");
  if (login.user && login.password)
    natsOptions_SetUserInfo(options, escaped(arena, login.user), escaped(arena, login.password));
  else if (token)
    natsOptions_SetToken(options, escaped(arena, token));
}

// `*out` is NULL if the variable is not set.
static bool read_named_file(const char **out, Arena *arena, const char *name, Error *err) {
  *out = variable(name) ? file_read_text(arena, variable(name), MIB, err) : NULL;
  if (*out || !variable(name)) return true;
  // The value is not shown: by a slip it may be the secret itself.
  return FAIL(err, ERROR_INPUT, "$%s must name a file that can be read", name);
}

#define JWT_START "eyJ"
#define SEED_START "SU"
#define PUBLIC_KEY_START "U"

// In the file that the variable names, the first line that is one word with that start; or NULL.
static const char *find_key(Arena *arena, const char *name, const char *start) {
  const char *text;
  Error ignored;
  if (!read_named_file(&text, arena, name, &ignored) || !text) return NULL;
  for (Str line, rest = str_of(text); str_split(&line, &rest, '\n');) {
    const char *key = str_copy(arena, str_trim(line));
    if (text_starts_with(key, start) && !strchr(key, ' ')) return key;
  }
  return NULL;
}

// The library's own readers fail on CRLF. Like them, these two read the file for each connection,
// so it can be renewed under a running worker.
static natsStatus give_jwt(char **out, char **reason UNUSED, void *name) {
  SCOPED Arena arena = {0};
  const char *jwt = find_key(&arena, name, JWT_START);
  *out = jwt ? must_allocate(strdup(jwt)) : NULL;
  return *out ? NATS_OK : NATS_CONNECTION_AUTH_FAILED;
}

static natsStatus sign(char **reason UNUSED, unsigned char **out, int *size, const char *nonce,
                       void *name) {
  SCOPED Arena arena = {0};
  natsStatus status = nats_Sign(find_key(&arena, name, SEED_START), nonce, out, size);
  return status == NATS_OK ? NATS_OK : NATS_CONNECTION_AUTH_FAILED;
}

static bool apply_keys(natsOptions *options, Arena *arena, Error *err) {
  bool has_jwt = variable("NATS_CREDS");
  char *name = has_jwt ? "NATS_CREDS" : "NATS_NKEY";
  const char *text;
  if (!read_named_file(&text, arena, name, err)) return false;
  if (!text) return true;
  const char *identity = find_key(arena, name, has_jwt ? JWT_START : PUBLIC_KEY_START);
  if (!identity || !find_key(arena, name, SEED_START))
    return FAIL(err, ERROR_INPUT, "%s ($%s) must hold a user's seed (SU…) and its %s, a line each",
                variable(name), name, has_jwt ? "JWT" : "public key (U…)");
  if (has_jwt)
    natsOptions_SetUserCredentialsCallbacks(options, give_jwt, name, sign, name);
  else
    natsOptions_SetNKey(options, identity, sign, name);
  return true;
}

// Whether the URL or the variables ask for TLS.
static bool credentials_use_tls(Login login) {
  return login.tls || variable("NATS_CA") || variable("NATS_KEY");
}

// Sets TLS and the authority that vouches for the broker, but nothing that signs in.
static bool credentials_apply_tls(natsOptions *options, Arena *arena, Login login, Error *err) {
  const char *authority;
  if (!read_named_file(&authority, arena, "NATS_CA", err)) return false;
  if (credentials_use_tls(login) && natsOptions_SetSecure(options, true) != NATS_OK)
    return FAIL(err, ERROR_ENVIRONMENT, "this build of libnats has no TLS");
  return !authority ||
         natsOptions_LoadCATrustedCertificates(options, variable("NATS_CA")) == NATS_OK ||
         FAIL(err, ERROR_INPUT, "%s ($NATS_CA) holds no certificate in PEM", variable("NATS_CA"));
}

static bool apply_certificate(natsOptions *options, Arena *arena, Error *err) {
  const char *certificate, *key;
  if (!read_named_file(&certificate, arena, "NATS_CERT", err) ||
      !read_named_file(&key, arena, "NATS_KEY", err))
    return false;
  if (!certificate != !key) return FAIL(err, ERROR_INPUT, "$NATS_CERT and $NATS_KEY go together");
  if (key && natsOptions_LoadCertificatesChain(options, variable("NATS_CERT"),
                                               variable("NATS_KEY")) != NATS_OK)
    return FAIL(err, ERROR_INPUT,
                "%s ($NATS_CERT) and %s ($NATS_KEY) are not a certificate and its key, in PEM",
                variable("NATS_CERT"), variable("NATS_KEY"));
  return true;
}

// Sets the password, the keys and the client's certificate. No error shows a secret.
static bool credentials_apply(natsOptions *options, Arena *arena, Login login, Error *err) {
  apply_password(options, arena, login);
  return apply_keys(options, arena, err) && apply_certificate(options, arena, err);
}

// ---- the URL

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

// ---- the connection

enum { RETRY_MILLISECONDS = 250 };

// The library's text starts with a place in its own source: "(conn.c:738): ".
const char *dial_reason(natsStatus status) {
  natsStatus last;
  const char *text = nats_GetLastError(&last);
  const char *words = text && last == status ? strstr(text, "): ") : NULL;
  return words ? words + strlen("): ") : natsStatus_GetText(status);
}

// NULL for a broker that is not there, which alone is worth waiting for.
static const char *advice_for(natsStatus status) {
  switch (status) {
  case NATS_CONNECTION_AUTH_FAILED:
    return "check the credentials: those in the URL, or $NATS_USER and $NATS_PASSWORD, "
           "$NATS_TOKEN, $NATS_CREDS or $NATS_NKEY";
  case NATS_SSL_ERROR: return "check $NATS_CA, and that the broker's certificate names this host";
  case NATS_SECURE_CONNECTION_WANTED: return "the broker does not require TLS";
  case NATS_NO_SERVER:
  case NATS_TIMEOUT: return NULL;
  default: return "is it a NATS server, and does it want $NATS_CERT and $NATS_KEY?";
  }
}

static bool connect_patiently(natsConnection **out, natsOptions *options, const QueueConfig *config,
                              const char *url, Error *err) {
  double deadline = clock_now() + config->wait;
  for (bool first = true; interrupt_check(err); first = false) {
    natsStatus status = natsConnection_Connect(out, options);
    if (status == NATS_OK) return true;
    if (!interrupt_check(err)) return false;
    const char *advice = advice_for(status);
    if (advice)
      return FAIL(err, ERROR_ENVIRONMENT, "cannot connect to the broker at %s (%s): %s", url,
                  dial_reason(status), advice);
    if (clock_now() >= deadline)
      return FAIL(err, ERROR_ENVIRONMENT,
                  "no broker answers at %s; start one with `nats-server -js`, or wait for it with "
                  "--queue-wait",
                  url);
    if (first) queue_tell(config, "waiting for the broker at %s", url);
    poll(&(struct pollfd){.fd = interrupt_fd(), .events = POLLIN}, 1, RETRY_MILLISECONDS);
  }
  return false;
}

#define TRUST_ADVICE "If you trust everyone who can reach it, add --trusted-network."

static bool set_servers(natsOptions *options, Arena *arena, const QueueAddress *address,
                        Error *err) {
  natsOptions_SetServers(options, address->servers.items, (int)address->servers.count);
  return credentials_apply_tls(options, arena, address->login, err);
}

// A broker that asks for no credentials ignores those that it is given, so only a try tells.
static bool check_strangers_refused(Arena *arena, const QueueAddress *address, const char *url,
                                    Error *err) {
  natsOptions *options = NULL;
  natsConnection *stranger = NULL;
  bool ok = natsOptions_Create(&options) == NATS_OK
                ? set_servers(options, arena, address, err)
                : FAIL_ERRNO(err, "cannot start the NATS client");
  if (ok && natsConnection_Connect(&stranger, options) == NATS_OK)
    ok =
        FAIL(err, ERROR_INPUT,
             "the broker at %s lets anyone in without credentials, to read kernels and forge "
             "verdicts. Make it require a password, a token, a key or a certificate. " TRUST_ADVICE,
             url);
  natsConnection_Destroy(stranger);
  natsOptions_Destroy(options);
  return ok;
}

bool dial(natsConnection **out, const char **url, Arena *arena, natsOptions *options,
          const QueueConfig *config, Error *err) {
  QueueAddress address;
  if (!address_parse(&address, arena, config->url, err)) return false;
  *url = texts_join(arena, address.servers, ",");
  bool exposed = address.remote && !config->trusted_network;
  if (exposed && !credentials_use_tls(address.login))
    return FAIL(err, ERROR_INPUT,
                "the broker at %s is on another machine, and without TLS anyone on the way can "
                "read kernels and forge verdicts. Use tls:// and credentials. " TRUST_ADVICE,
                *url);
  // A broker on this machine may name others of its cluster, to be tried when it is lost.
  natsOptions_SetIgnoreDiscoveredServers(options, !address.remote && !config->trusted_network);
  return set_servers(options, arena, &address, err) &&
         credentials_apply(options, arena, address.login, err) &&
         connect_patiently(out, options, config, *url, err) &&
         (!exposed || check_strangers_refused(arena, &address, *url, err));
}
