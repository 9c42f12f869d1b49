// local_open.h: chooses a device of this machine, and starts the first runner on it.
#pragma once

#include "eval/pool/pool.h"

// Waits until the device is open.
Pool *pool_open(const PoolConfig *config, Error *err);
