// What clients and workers do alike.
#include "eval/pool/nats/queue.h"

void queue_tell(const QueueConfig *queue, const char *format, ...) {
  SCOPED Arena arena = {0};
  if (queue->notice) queue->notice(queue->context, TEXT_OF_ARGUMENTS(&arena, format));
}
