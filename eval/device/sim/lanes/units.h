// units.h: the host's vector units. All give the same bits.
#pragma once

#include "eval/device/sim/lanes/lanes.h"

extern const Lanes lanes_portable, lanes_avx2, lanes_avx512;

// Those that this host can run, the fastest first; NULL past the last.
const Lanes *lanes_available(size_t rank);
