// What clients and workers do alike.
#include "eval/pool/nats/queue.h"

void queue_tell(const QueueConfig *queue, const char *format, ...) {
  Arena arena = {0};
  Buffer text = {.arena = &arena};
  va_list args;
  va_start(args, format);
  buffer_vprintf(&text, format, args);
  va_end(args);
  if (queue->notice) queue->notice(queue->context, buffer_text(&text));
  arena_free(&arena);
}
