#define LANES_SYMBOL lanes_avx2
#define LANES_NAME "avx2"
#include "eval/device/sim/lanes/body.h"
