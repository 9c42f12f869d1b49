// sim.h: the device that runs PTX on the CPU, checks every access and models the time.
//
// Several threads may use it, and its modules, at once. An allocation is for the thread that made
// it.
#pragma once

#include "eval/device/sim_ops.h"

// `chip` is a name such as "a6000", or NULL for "h100". An unknown one is an ERROR_INPUT that
// lists the chips.
Device *sim_open(const char *chip, Error *err);

// A simulator with a real GPU's facts, to screen kernels for it.
Device *sim_open_like(const Chip *chip);

// The facts of the chip that sim_open knows by this name.
bool sim_find_chip(Chip *out, const char *chip, Error *err);
