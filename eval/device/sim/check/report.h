// report.h: the words of findings. Each report stops the launch, unless another has.
#pragma once

#include "eval/device/sim/exec/access.h"

typedef struct {
  char text[400];
} Phrase;

// "thread 5" or "thread (5, 2)"; "block 3".
Phrase thread_name(const Launch *launch, uint32_t thread);
Phrase block_name(const Launch *launch, uint64_t index);

// "shared `tile[5]`". `element` serves where the region does not know the size of its own.
Phrase element_name(const Region *region, uint64_t offset, uint32_t element);

// "uninitialised shared `tile`, read at line 12"
Phrase uninit_name(UninitOrigin origin);

// The bytes of one of the values that an op moves.
uint32_t element_size_of(const Op *op);

// "fast.cu:21: " and the message. Returns false.
PRINTF(4) bool report_at(Launch *launch, int line, Verdict verdict, const char *format, ...);

// "fast.cu:21: thread 5 of block 3 " and the message. Returns false.
PRINTF(5)
bool report(const Warp *warp, const Op *op, uint32_t lane, Verdict verdict, const char *format,
            ...);

// `region` is the nearest, or NULL, and `size` is as much of it as the lane may use.
void report_bad_address(const Request *request, uint32_t lane, const Region *region,
                        uint64_t address, uint64_t offset, size_t size);
void report_forbidden_write(const Request *request);
