#include "eval/device/sim/check/peers.h"

#include "eval/device/sim/check/order.h"
#include "eval/device/sim/check/report.h"

static void report_access(const Warp *peer, PeerAccess access, const Block *host,
                          const char *danger, const char *cure) {
  report(peer, access.op, access.lane, VERDICT_RACE,
         "uses the shared memory of %s, which may %s; it takes a cluster.sync() %s",
         block_name(host->launch, host->index).text, danger, cure);
}

static void report_late_access(const Warp *peer, PeerAccess access, const Block *host) {
  report_access(peer, access, host, "have exited", "before any block exits");
}

// A last arrival at an mbarrier often finds its block gone, and kernels that do so work.
void peers_check_access(const Request *request) {
  Warp *warp = request->warp;
  const Launch *launch = warp->launch;
  Block *host = home_of(warp, request->region);
  if (host == warp->block || !launch->checked || request->op->kind == OP_MBARRIER) return;
  PeerAccess access = {request->op, order_now(warp), first_lane(request->mask)};
  if (!host->living) report_late_access(warp, access, host);
  if (!order_knows_peer(warp, host->rank, 0, 0))
    report_access(warp, access, host, "not have started", "first");
  if (!host->peer_accesses)
    host->peer_accesses =
        NEW(&host->cluster->arena, PeerAccess, (size_t)launch->cluster_size * MAX_WARPS);
  host->peer_accesses[warp->block->rank * MAX_WARPS + warp->index] = access;
}

// A block's memory lasts as long as any of its warps, so one of them must know of each access by a
// peer.
static void check_access(const Block *host, const Warp *peer) {
  uint32_t rank = peer->block->rank;
  PeerAccess access = host->peer_accesses[rank * MAX_WARPS + peer->index];
  bool known = !access.op;
  for (uint32_t i = 0; !known && i < host->launch->warp_count; i++)
    known = order_knows_peer(&host->warps[i], rank, peer->index, access.time);
  if (!known) report_late_access(peer, access, host);
}

void peers_check_exit(const Block *host) {
  if (host->living || !host->peer_accesses) return;
  FOR_BLOCKS (block, host->cluster)
    for (uint32_t i = 0; i < host->launch->warp_count; i++) check_access(host, &block->warps[i]);
}
