#include "eval/device/sim/exec/session.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 16 };

void gpu_free_caches(SimGpu *gpu) {
  pattern_pool_free(&gpu->patterns);
  free(gpu->cache);
}

void gpu_free(SimGpu *gpu) {
  gpu_free_caches(gpu);
  free(gpu->space.regions);
}

uint64_t grid_size(Dim3 grid) {
  return (uint64_t)grid.x * grid.y * grid.z;
}

Dim3 coordinates_of(uint64_t index, Dim3 size) {
  if (index < size.x || !size.x) return (Dim3){index, 0, 0};
  return (Dim3){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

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
