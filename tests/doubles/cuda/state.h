// state.h: the stand-in driver's state. Its devices share all of it but their modules.
#pragma once

#include "eval/device/sim/machine.h"
#include "tests/doubles/cuda/stand_in.h"

enum { GRANULE = 4096 }; // of virtual memory

struct CUctx_st {
  int references;
  bool current;
  CUresult sticky; // what every call returns after a fault
  int objects;     // made and not yet destroyed
  Chip chip;
  Machine *machine;
  bool persisting_reset; // since the last graph ran
};

extern struct CUctx_st the_context;

// Begins each function that needs a context.
#define ENTER()                                                                                    \
  do {                                                                                             \
    REQUIRE(the_context.current);                                                                  \
    if (the_context.sticky) return the_context.sticky;                                             \
  } while (0)

struct CUfunc_st {
  CUmodule module;
  uint32_t index;
  int registers, static_shared, dynamic_shared, max_threads;
  bool large_clusters;
};

struct CUmod_st {
  Arena arena;
  Str image;
  int device; // in whose context it was loaded
  SimProgram *program;
  int uses; // by launches that are queued, or recorded in a graph
};

typedef enum { WORK_SET, WORK_COPY, WORK_LAUNCH, WORK_ON_HOST } WorkKind;

typedef struct {
  WorkKind kind;
  bool in_graph;
  char *to, *from;
  uint8_t byte;
  size_t size;
  CUfunction function;
  MachineLaunch launch;
  uint64_t nanoseconds; // these are of a library's kernel, whose argument has `size` bytes
  void (*body)(const void *argument);
  const void *argument;
} Work;

// Queues a copy of `work` and of its parameters, or records it if the stream is being captured.
// Work runs only once it is waited for, so that a missing wait shows.
void stream_submit(CUstream stream, const Work *work);

bool stream_is_capturing(CUstream stream);

// False while a stream is captured in a mode that forbids such calls as cuMemAlloc.
bool stream_allows_unsafe_calls(void);

// Of the calling thread's context.
int context_device(void);

// A driver before CUDA 13.2 may set this bit of a small tensor's map, and on Blackwell this one
// does.
enum { FAULTY_MAP_BYTE = 10, FAULTY_MAP_BIT = 1 << 5 };

// Runs what is queued. It never returns if that hangs.
CUresult stream_drain(CUstream stream);

// Runs one piece of work. CUDA_ERROR_NOT_READY is a hang.
CUresult work_execute(const Work *work);
