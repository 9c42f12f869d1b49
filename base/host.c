#include "base/host.h"

#include <arpa/inet.h>
#include <strings.h>

#include "base/str.h"

bool host_is_loopback(const char *host) {
  struct in_addr address;
  if (inet_pton(AF_INET, host, &address) == 1)
    return address.s_addr == INADDR_ANY || ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return strcasecmp(host, "localhost") == 0 || text_equal(host, "[::1]");
}
