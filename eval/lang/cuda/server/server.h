// server.h: the compiler's event loop. It compiles no source of a client's itself.
#pragma once

#include "eval/lang/cuda/toolkit.h"

// Serves the connections that arrive on WIRE_CONTROL_FD, until that is closed. If NVRTC cannot be
// loaded, each request is answered with the reason.
void server_run(const Toolkit *toolkit);
