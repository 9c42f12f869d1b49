// race.h: finds races. A warp's life is cut into segments by whatever orders memory, and a
// segment's number is its time. Each grain of memory keeps a stamp of its last write and of two
// reads. An access races with a stamp unless the thread knows of it: through program order, a
// barrier, an exchange between lanes, or a strong read of what was published by a strong write.
#pragma once

#include "eval/device/sim/exec/access.h"

void race_read(const Request *request);

// `bytes` holds each lane's new value, unless that depends on the old one.
void race_write(const Request *request, const uint8_t *bytes);

void race_complete_copy(Warp *warp, const Copy *copy, uint32_t mask);

// Frees a global region's stamps.
void race_forget(Region *region);
