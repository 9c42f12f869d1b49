#include "eval/pool/nats/credentials.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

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

bool credentials_use_tls(Login login) {
  return login.tls || variable("NATS_CA") || variable("NATS_KEY");
}

bool credentials_apply_tls(natsOptions *options, Arena *arena, Login login, Error *err) {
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

bool credentials_apply(natsOptions *options, Arena *arena, Login login, Error *err) {
  apply_password(options, arena, login);
  return apply_keys(options, arena, err) && apply_certificate(options, arena, err);
}
