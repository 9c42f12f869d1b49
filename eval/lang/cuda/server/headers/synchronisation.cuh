// What is precompiled for a source that uses libcu++'s atomics, barriers or pipelines.
#pragma once

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
