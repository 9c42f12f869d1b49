#include "eval/pool/nats/dial.h"

#include <string.h>

#include "base/clock.h"
#include "base/interrupt.h"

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

bool dial(natsConnection **out, natsOptions *options, const QueueConfig *config, const char *url,
          Error *err) {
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
