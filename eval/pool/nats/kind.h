// kind.h: the kinds of chip on a queue. Workers of one kind are interchangeable; times from two
// kinds are never compared.
#pragma once

#include "eval/pool/nats/wire.h"

// "sim:a100" for the simulator. For a GPU, its model in lower case: "h100-80gb-hbm3".
const char *kind_name(Arena *arena, const DeviceInfo *device);

// Whether the worker is of that kind, and this program can use it.
bool kind_includes(const DeviceInfo *kind, const WorkerInfo *worker);

// One worker of each kind that this program can use.
WorkerInfos kinds_on_offer(Arena *arena, WorkerInfos workers);

// Names the versions of the workers that it cannot use; or NULL, if there is none.
const char *kinds_passed_over(Arena *arena, WorkerInfos workers);

// A name for each. Two that would share one get their numbers of SMs too: "h100-pcie-114sm".
Texts kinds_names(Arena *arena, WorkerInfos kinds);

// Those of `kinds` that `name` may mean. It is a kind's name, or some of the words of a GPU's
// ("h100", "a100-80gb"); "cuda" is any GPU, "sim" any simulator, and "auto" anything.
WorkerInfos kinds_named(Arena *arena, WorkerInfos kinds, const char *name);

// Jobs wait in one lane for each version and kind, and in another if they need Python.
typedef struct {
  char name[32];
} Lane;

Lane kind_lane(const DeviceInfo *device, bool python);
