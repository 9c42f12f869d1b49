// worker_info.h: what a worker says of itself when the roll is called.
#pragma once

#include "eval/device/device.h"

// Raise it when a message of wire.h or protocol.h changes. Only programs of one version and
// protocol share jobs.
enum { QUEUE_PROTOCOL = 1 };

// A peer is given up for dead after so many heartbeats of silence.
enum { BEATS_PER_LEASE = 5 };
#define LEAST_BEAT 0.1
#define MOST_BEAT 600.0

// Names one connection, at random.
typedef struct {
  char hex[17];
} PeerId;

typedef struct {
  PeerId id;
  char name[64], version[32];
  int protocol;
  DeviceInfo device;
  int slots;   // how many jobs it runs at once
  bool python; // it has leave to run a problem's Python
  double beat; // seconds between heartbeats
} WorkerInfo;

typedef VEC(WorkerInfo) WorkerInfos;

// With this program's version and protocol, and nothing else.
WorkerInfo worker_info_begin(void);
bool worker_info_is_compatible(const WorkerInfo *info);
