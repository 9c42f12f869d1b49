#include "search/operators/playbook.h"

typedef enum {
  SCATTERED = 1 << 0,
  VECTORS = 1 << 1,
  REREADS = 1 << 2,
  BARRIERS = 1 << 3, // and no shuffles
  STAGED = 1 << 4,
  REGISTER_TILES = 1 << 5,
  ASYNC_COPIES = 1 << 6,
  TENSOR_CORES = 1 << 7,
  COMPUTE_BOUND = 1 << 8,
  TENSOR_DTYPE = 1 << 9,
  CONFLICTS = 1 << 10,
} Trait;

#define TRAFFIC "dram l2 l1 latency"
#define ON_CHIP "l2 l1 latency shared issue tensor"

// From the first tier to the last.
static const struct {
  const char *name, *bottlenecks;
  int arch;
  unsigned needs, unless;
} plays[] = {
    {"coalescing", TRAFFIC, 0, SCATTERED, 0},
    {"fewer_launches", "launch", 0, 0, 0},
    {"private_atomics", "atomics", 0, 0, 0},
    {"cheaper_arithmetic", "special fp64 issue", 0, 0, COMPUTE_BOUND},
    {"one_pass", TRAFFIC, 0, REREADS, COMPUTE_BOUND},
    {"vectors", TRAFFIC " issue", 0, 0, VECTORS},
    {"fill_the_chip", "latency", 0, 0, COMPUTE_BOUND},
    {"shuffles", "latency shared issue", 0, BARRIERS, COMPUTE_BOUND},
    {"shared_tiles", TRAFFIC " issue", 0, COMPUTE_BOUND, STAGED},
    {"tensor_cores", ON_CHIP " dram", 70, COMPUTE_BOUND | TENSOR_DTYPE, TENSOR_CORES},
    {"register_tiles", ON_CHIP, 0, COMPUTE_BOUND, REGISTER_TILES | TENSOR_DTYPE},
    {"swizzles", "shared", 0, CONFLICTS, 0},
    {"async_copies", ON_CHIP, 80, COMPUTE_BOUND | STAGED, ASYNC_COPIES},
    {"bulk_copies", ON_CHIP, 90, COMPUTE_BOUND | ASYNC_COPIES, 0},
    {"warp_roles", ON_CHIP, 90, COMPUTE_BOUND | ASYNC_COPIES, 0},
};

static unsigned traits_of(const Profile *profile) {
  const Evaluation *evaluation = profile->evaluation;
  Cell cell = evaluation ? evaluation->cell : (Cell){0};
  bool counted = evaluation && profile->simulated;
  bool async = counted
                   ? evaluation->workloads.items[profile->workload].counters.async_copy_bytes > 0
                   : cell.memory == 3;
  return SCATTERED *
             (!evaluation || MIN(profile->load_efficiency, profile->store_efficiency) < 0.7) |
         VECTORS * (counted ? profile->vector_share > 0.5 : cell.memory > 0) |
         REREADS * (counted ? profile->reads > 1.5 : cell.compute == 0) |
         BARRIERS * (cell.parallelism == 1) | STAGED * (cell.memory >= 2) |
         REGISTER_TILES * (cell.memory == 3 && !profile_bound_by(profile, "shared")) |
         ASYNC_COPIES * async | TENSOR_CORES * (cell.compute == 3) |
         COMPUTE_BOUND * profile->compute_bound | TENSOR_DTYPE * profile->tensor_dtype |
         CONFLICTS * (profile->extra_passes > 0.1);
}

size_t playbook_choose(const char *out[MAX_PLAYS], const Profile *profile,
                       const DeviceInfo *device) {
  unsigned traits = traits_of(profile);
  size_t count = 0;
  for (size_t i = 0; i < COUNT(plays) && count < MAX_PLAYS; i++)
    if (profile_bound_by(profile, plays[i].bottlenecks) && device->chip.arch >= plays[i].arch &&
        (traits & plays[i].needs) == plays[i].needs && !(traits & plays[i].unless))
      out[count++] = plays[i].name;
  return count;
}
