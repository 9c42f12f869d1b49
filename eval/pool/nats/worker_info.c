#include "eval/pool/nats/worker_info.h"

WorkerInfo worker_info_begin(void) {
  return (WorkerInfo){.version = KERNELITE_VERSION, .protocol = QUEUE_PROTOCOL};
}

bool worker_info_is_compatible(const WorkerInfo *info) {
  return info->protocol == QUEUE_PROTOCOL && text_equal(info->version, KERNELITE_VERSION);
}
