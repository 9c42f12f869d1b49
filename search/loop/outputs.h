// outputs.h: keeps best.cu and the best guidance current in a run's folder.
#pragma once

#include "search/loop/context.h"

bool outputs_save(Run *run, Error *err);

// Removes the half-written files of a process that was killed.
void outputs_sweep(const Run *run);
