// resident.h: large answers, which stay on the GPU that found them.
//
// The GPU can only accept. What it does not accept goes to the host, which decides and explains.
#pragma once

#include "eval/judge/oracle.h"

// Keeps what the reference has left on the stage, if it is large, dense and judged by the rule, and
// there is room. The answer then has its moments, and its arrays have no data.
bool resident_keep(ReferenceOutput *answer, Oracle *oracle, Error *err);

// Gives its memory back. An answer that is not resident is left alone.
void resident_drop(ReferenceOutput *answer);

// Drops the answers of the exam's rounds but `spared`'s, until they take no more than their share
// of the GPU; with no `spared`, all of them. They are found again when they are needed.
void resident_evict(Oracle *oracle, const TestCase *spared);

// Raises the spreads of `answer` to how far `nudged` is from it.
bool resident_widen(ReferenceOutput *answer, Oracle *oracle, const ReferenceOutput *nudged,
                    Error *err);

// Whether the tensors on the stage surely agree with `answer`; never, unless it is resident. The
// second widens its allowance as needed.
bool resident_agrees(bool *out, Oracle *oracle, const ReferenceOutput *answer, Error *err);
bool resident_accepts(bool *out, Oracle *oracle, ReferenceOutput *answer, Error *err);

// The answer as the host can read it: itself, or a copy of its first `most` elements of each
// tensor.
ReferenceOutput *resident_fetch(Arena *arena, Oracle *oracle, ReferenceOutput *answer,
                                uint64_t most, Error *err);
