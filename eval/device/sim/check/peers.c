#include "eval/device/sim/check/peers.h"

#include "eval/device/sim/check/order.h"
#include "eval/device/sim/check/report.h"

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
void peers_check_access(const Request *request) {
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

void peers_check_exit(const Block *host) {
  if (host->living || !host->visits) return;
  FOR_BLOCKS (block, host->cluster)
    for (uint32_t i = 0; i < host->launch->warp_count; i++) check_visit(host, &block->warps[i]);
}
