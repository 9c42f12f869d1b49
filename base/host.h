// host.h: whether what is sent to a host crosses a network.
#pragma once

#include <stdbool.h>

// `host` is as a URL gives it: a name, an IPv4 address, or an IPv6 one in brackets. No name is
// looked up, since the answer could change before the connection is made.
bool host_is_loopback(const char *host);
