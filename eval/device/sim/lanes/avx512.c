#define LANES_SYMBOL lanes_avx512
#define LANES_NAME "avx512"
#include "eval/device/sim/lanes/body.h"
