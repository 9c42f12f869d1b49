#include "eval/device/sim/exec/state.h"

#include "base/clock.h"
#include "base/rng.h"

void warp_add_path(Warp *warp, Path path) {
  warp->paths[warp->path_count++] = path;
}

void warp_note_poll(Warp *warp, const Row *seen, uint64_t where, uint32_t mask, bool global) {
  uint64_t hash = warp->poll + where;
  FOR_LANES (lane, mask) hash = (hash + seen->lane[lane]) * RNG_STRIDE + lane;
  warp->poll = rng_at(hash, 0) | 1;
  warp->polled_global |= global;
}

bool cluster_is_alive(const Cluster *cluster) {
  FOR_BLOCKS (block, cluster)
    if (block->living) return true;
  return false;
}

uint64_t cluster_block_index(const Launch *launch, uint64_t index, uint32_t rank) {
  if (launch->cluster_size == 1) return index;
  Dim3 grid = launch->setup.grid, shape = launch->cluster, within = coordinates_of(rank, shape);
  Dim3 at = coordinates_of(index, (Dim3){grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
  uint64_t row =
      ((uint64_t)at.z * shape.z + within.z) * grid.y + (uint64_t)at.y * shape.y + within.y;
  return row * grid.x + (uint64_t)at.x * shape.x + within.x;
}

bool launch_may_go_on(Launch *launch) {
  enum { LOOK_PERIOD = 1 << 17 };
  Session *session = launch->session;
  session->next_look = session->executed + LOOK_PERIOD;
  if (session->budget) session->next_look = MIN(session->next_look, session->budget);
  if (session->work_limit) session->next_look = MIN(session->next_look, session->work_limit);
  double done = (double)session->started_warps / (double)MAX(session->all_warps, 1);
  session->cut_short |= (session->budget && session->executed > session->budget) ||
                        (session->deadline && clock_now() > session->deadline) ||
                        (session->progress && !session->progress(session->context, done));
  launch->stopped |= session->cut_short;
  return !session->cut_short;
}

void launch_number_buffer(Launch *launch, LaunchBuffer *buffer) {
  PUSH(&launch->arena, launch->numbered, buffer);
  buffer->ordinal = launch->numbered.count;
  if (launch->checked) buffer->region->grain = launch->code->global_grain;
}

void launch_number_buffers(Launch *launch) {
  for (size_t i = 0; i < launch->buffer_count; i++)
    if (!launch->buffers[i].ordinal) launch_number_buffer(launch, &launch->buffers[i]);
}
