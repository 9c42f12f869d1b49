#include "eval/pool/nats/dial.h"

#include <string.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "eval/pool/nats/address.h"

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
