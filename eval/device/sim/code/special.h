// special.h: the special registers.
#pragma once

#include "eval/device/sim/code/decoder.h"

Ref decode_special(Decoder *d, const char *name);
