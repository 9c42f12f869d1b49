#define LANES_SYMBOL lanes_portable
#define LANES_NAME "portable"
#include "eval/device/sim/lanes/body.h"
