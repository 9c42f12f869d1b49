// library_time.h: how long a library step would take.
#pragma once

#include "eval/chip.h"
#include "eval/plan/library_step.h"

double library_flops(const LibraryStep *step);

// Of the distinct elements.
double operand_bytes(const Operand *operand);

// In microseconds, with its launches. `dram_bytes` are those that the L2 does not absorb.
double library_us(const LibraryStep *step, const Chip *chip, double dram_bytes);
