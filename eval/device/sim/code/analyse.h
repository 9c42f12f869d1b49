// analyse.h: what can be said of a kernel's memory ops before it runs.
#pragma once

#include "eval/device/sim/code/code.h"

// Sets what the code and its ops say about memory: grains, `steers`, `polls`, `merged`, ….
void analyse_memory(Code *code);
