#include "eval/pool/nats/queue_pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "eval/pool/nats/client.h"
#include "eval/pool/nats/headers.h"

static bool meet_workers(Roster *roster, const QueueConfig *queue, const char *name, Error *err) {
  roster->link = link_open(queue, err);
  return roster->link && streams_prepare(roster->link, err) &&
         roster_gather(roster, queue, name, err);
}

static bool choose_kind(QueueClient *client, const char *name, Error *err) {
  Pool *pool = &client->base;
  Arena *arena = &pool->arena;
  WorkerInfos kinds = kinds_named(arena, kinds_on_offer(arena, client->roster.workers), name);
  const char *url = link_url(client->link), *offer = roster_describe(arena, &client->roster, kinds);
  if (kinds.count > 1)
    return FAIL(err, ERROR_INPUT, "%s has several kinds of chip; name one with --device: %s", url,
                offer);
  pool->device = client->kind = kinds.items[0].device;
  snprintf(pool->device.id, sizeof pool->device.id, "%s", kind_name(arena, &client->kind));
  pool_add_notice(pool, "using %s at %s%s", offer, url,
                  client->kind.measured ? "" : ": times are modelled");
  const char *strangers = kinds_passed_over(arena, client->roster.workers);
  if (strangers) pool_add_notice(pool, "%s", strangers);
  return true;
}

static bool pack_headers(QueueClient *client, Texts folders, Error *err) {
  if (!folders.count) return true;
  if (!headers_pack(&client->headers.bytes, &client->base.arena, folders, err)) return false;
  client->setup.headers = client->headers.name = blob_name(client->headers.bytes);
  return true;
}

static bool start(QueueClient *client, const PoolConfig *config, Error *err) {
  const char *name = config->device ? config->device : "auto";
  if (text_starts_with(name, "cuda:") || strchr(name, ','))
    return FAIL(err, ERROR_INPUT,
                "with --queue, --device names one kind of chip, such as h100 or sim:a100, not "
                "`%s`; `kernelite doctor --queue URL` lists them",
                name);
  bool met = pack_headers(client, config->includes, err) &&
             meet_workers(&client->roster, &client->config, name, err);
  client->link = client->roster.link;
  if (!met || !choose_kind(client, name, err)) return false;
  client->setup.no_screen = config->no_screen && client->kind.measured;
  client->setup.warm_cache = config->cache && text_equal(config->cache, "warm");
  client->receipts = link_subject(&client->base.arena, link_id(client->link), RECEIPT_TOPIC);
  for (size_t i = 0; i < COUNT(client->groups); i++)
    client->groups[i].lane = kind_lane(&client->kind, i);
  client_count_groups(client);
  return !client->setup.warm_cache || pool_mark_warm(&client->base, err);
}

Pool *queue_open(const QueueConfig *queue, const PoolConfig *config, Error *err) {
  QueueClient *client = pool_new(&client_ops, sizeof *client);
  client->config = *queue;
  client->roster.arena = &client->base.arena;
  client->last = &client->jobs;
  client->most_jobs = config->runners;
  client->base.verify_seconds = config->verify_seconds;
  if (start(client, config, err)) return &client->base;
  pool_close(&client->base);
  return NULL;
}

static int compare_workers(const void *first, const void *second) {
  const WorkerInfo *a = first, *b = second;
  int order = b->device.measured - a->device.measured;
  if (!order) order = strcmp(a->device.chip.name, b->device.chip.name);
  return order ? order : strverscmp(a->name, b->name);
}

bool queue_list_workers(WorkerInfos *out, Arena *arena, const QueueConfig *queue, Error *err) {
  Roster roster = {.arena = arena};
  bool ok = meet_workers(&roster, queue, NULL, err);
  link_close(roster.link);
  *out = roster.workers;
  if (ok) qsort(out->items, out->count, sizeof *out->items, compare_workers);
  return ok;
}
