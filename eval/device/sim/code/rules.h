// rules.h: how each family of instructions is decoded.
#pragma once

#include "eval/device/sim/code/decoder.h"

typedef struct {
  const char *opcode;
  void (*decode)(Decoder *d, uint32_t argument);
  uint32_t argument;
  Cost cost; // for 32 bits; a decoder may change it
} Rule;

// Each ends with an empty rule.
extern const Rule integer_rules[], float_rules[], move_rules[], memory_rules[], sync_rules[],
    matrix_rules[], warpgroup_rules[], copy_rules[], cluster_rules[], video_rules[], wide_rules[];
