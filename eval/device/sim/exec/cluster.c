// Clusters: their shape, their barrier, and the visits of one block to another's shared memory.
#include <string.h>

#include "eval/device/sim/check/check.h"

enum { MOST_BLOCKS = 16 };

static Dim3 declared_shape(const LaunchSetup *setup) {
  const uint32_t *sides = setup->code->entry->cluster;
  return (Dim3){MAX(sides[0], 1), MAX(sides[1], 1), MAX(sides[2], 1)};
}

Dim3 cluster_shape(const LaunchSetup *setup) {
  return setup->cluster.x ? setup->cluster : declared_shape(setup);
}

uint64_t setup_clusters(const LaunchSetup *setup) {
  return grid_size(setup->grid) / MAX(grid_size(cluster_shape(setup)), 1);
}

// What a GPU would have against the kernel's own `__cluster_dims__`, or NULL.
static const char *objection(const LaunchSetup *setup) {
  Dim3 shape = declared_shape(setup), grid = setup->grid;
  if (!setup->code->entry->cluster[0]) return NULL;
  if (setup->cluster.x && memcmp(&shape, &setup->cluster, sizeof shape) != 0)
    return "the launch names another cluster";
  if (grid.x % shape.x || grid.y % shape.y || grid.z % shape.z)
    return "that does not divide the grid";
  return grid_size(shape) > MOST_BLOCKS ? "a cluster has at most 16 blocks" : NULL;
}

bool cluster_is_allowed(Session *session, const LaunchSetup *setup) {
  const char *why = objection(setup);
  Dim3 shape = declared_shape(setup);
  if (why)
    finding_set(session->finding, VERDICT_FAULT,
                "%s: the kernel has __cluster_dims__(%u, %u, %u), but %s",
                place_of(session->source_name, setup->line).text, shape.x, shape.y, shape.z, why);
  return !why;
}

uint64_t cluster_block_index(const Launch *launch, uint64_t index, uint32_t rank) {
  if (launch->cluster_size == 1) return index;
  Dim3 grid = launch->setup.grid, shape = launch->cluster, within = coordinates_of(rank, shape);
  Dim3 at = coordinates_of(index, (Dim3){grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
  uint64_t row =
      ((uint64_t)at.z * shape.z + within.z) * grid.y + (uint64_t)at.y * shape.y + within.y;
  return row * grid.x + (uint64_t)at.x * shape.x + within.x;
}

bool cluster_is_alive(const Cluster *cluster) {
  FOR_BLOCKS (block, cluster)
    if (block->living) return true;
  return false;
}

static bool all_have_arrived(const Cluster *cluster) {
  FOR_BLOCKS (block, cluster)
    FOR_LANES (index, block->living)
      if (block->warps[index].alive & ~block->warps[index].cluster_arrivals) return false;
  return true;
}

// Those that wait run their op again, and now pass it.
static void wake(Warp *warp) {
  warp->cluster_arrivals = 0;
  for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
    if (path->state == PATH_AT_BARRIER && path->barrier == CLUSTER_BARRIER)
      path->state = PATH_READY;
}

static void arrive(Warp *warp, uint32_t mask) {
  Cluster *cluster = warp->block->cluster;
  warp->cluster_arrivals |= mask;
  if (warp->launch->checked) order_publish(&cluster->arriving, warp);
  if (!all_have_arrived(cluster)) return;
  order_join(&cluster->completed, &cluster->arriving, warp->block);
  warp->launch->idle_polls = 0;
  FOR_BLOCKS (block, cluster)
    FOR_LANES (index, block->living) wake(&block->warps[index]);
}

bool execute_cluster_barrier(Warp *warp, const Op *op, uint32_t mask) {
  uint32_t early = mask & warp->cluster_arrivals;
  if (op->code == BARRIER_CLUSTER_ARRIVE) {
    if (early)
      return report(warp, op, first_lane(early), VERDICT_FAULT,
                    "arrives at the cluster's barrier again before it has waited there");
    arrive(warp, mask);
    return true;
  }
  if (early)
    warp_add_path(
        warp, (Path){op - warp->launch->code->ops.items, mask, PATH_AT_BARRIER, CLUSTER_BARRIER});
  else if (warp->launch->checked)
    order_learn(warp, &warp->block->cluster->completed);
  return !early;
}

static void report_visit(const Warp *visitor, Visit visit, const Block *host, const char *danger,
                         const char *cure) {
  report(visitor, visit.op, visit.lane, VERDICT_RACE,
         "uses the shared memory of %s, which may %s; it takes a cluster.sync() %s",
         block_name(host->launch, host->index).text, danger, cure);
}

static void report_late_visit(const Warp *visitor, Visit visit, const Block *host) {
  report_visit(visitor, visit, host, "have exited", "before any block exits");
}

// A last arrival at an mbarrier often finds its block gone, and kernels that do so work.
void cluster_visit(const Request *request) {
  Warp *warp = request->warp;
  const Launch *launch = warp->launch;
  Block *host = home_of(warp, request->region);
  if (host == warp->block || !launch->checked || request->op->kind == OP_MBARRIER) return;
  Visit visit = {request->op, order_now(warp), first_lane(request->mask)};
  if (!host->living) report_late_visit(warp, visit, host);
  if (!order_knows_peer(warp, host->rank, 0, 0))
    report_visit(warp, visit, host, "not have started", "first");
  if (!host->visits)
    host->visits = NEW(&host->cluster->arena, Visit, (size_t)launch->cluster_size * MAX_WARPS);
  host->visits[warp->block->rank * MAX_WARPS + warp->index] = visit;
}

// A block's memory lasts as long as any of its warps, so one of them must know of each visit.
static void check_visit(const Block *host, const Warp *visitor) {
  uint32_t rank = visitor->block->rank;
  Visit visit = host->visits[rank * MAX_WARPS + visitor->index];
  bool known = !visit.op;
  for (uint32_t i = 0; !known && i < host->launch->warp_count; i++)
    known = order_knows_peer(&host->warps[i], rank, visitor->index, visit.time);
  if (!known) report_late_visit(visitor, visit, host);
}

void cluster_note_exit(Warp *warp) {
  const Block *host = warp->block;
  arrive(warp, 0);
  if (host->living || !host->visits) return;
  FOR_BLOCKS (block, host->cluster)
    for (uint32_t i = 0; i < host->launch->warp_count; i++) check_visit(host, &block->warps[i]);
}
