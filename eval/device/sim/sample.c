// A sampled run. First a few blocks of each launch give the time. Then a probe makes sure that
// those blocks did real work, and that the others would have written the rest.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "eval/device/sim/run.h"

// Budgets are in warp instructions.
enum {
  SAMPLE_BUDGET = 1 << 20,
  PROBE_BUDGET = 24 << 20,
  FEW_BLOCKS = 8,
  EVEN_PAIRS = 16,
  MAX_PAIRS = 256,
  SPOTS = 8,
  GAP_SPOTS = 3,
};

typedef VEC(BlockReport *) Reports;

typedef struct {
  Run *run;
  Stage *stage;
  Launch *launch;
  uint64_t blocks, budget, spent;
  Reports reports;
} Sampler;

static bool has_run(const Sampler *sampler, uint64_t index) {
  for (size_t i = 0; i < sampler->reports.count; i++)
    if (sampler->reports.items[i]->index == index) return true;
  return false;
}

static bool can_go_on(const Sampler *sampler) {
  return run_is_sound(sampler->run) && !launch_is_waiting(sampler->launch);
}

// Returns its instructions.
static uint64_t take_block(Sampler *sampler, uint64_t index) {
  if (!can_go_on(sampler)) return 0;
  BlockReport *report = NEW(&sampler->run->arena, BlockReport, 1);
  PUSH(&sampler->run->arena, sampler->reports, report);
  launch_block(sampler->launch, index, report);
  sampler->spent += report->instructions;
  return report->instructions;
}

// The blocks taken since the last call stand for `blocks` of the grid.
static void weigh(Sampler *sampler, uint64_t blocks) {
  Picks *picks = &sampler->stage->sampled;
  double weight = (double)blocks / (double)MAX(sampler->reports.count - picks->count, 1);
  launch_collect(&sampler->stage->usage, &sampler->run->arena, sampler->launch, weight);
  while (picks->count < sampler->reports.count)
    PUSH(&sampler->run->arena, *picks, (Pick){sampler->reports.items[picks->count]->index, weight});
}

// Only a time needs many blocks. Spots need one each, and a cost may be rough.
static bool has_enough(const Sampler *sampler, uint64_t pairs, bool even) {
  SampleAim aim = sampler->run->sampling.aim;
  bool modest =
      aim == SAMPLE_FOR_COST || (aim == SAMPLE_FOR_SPOTS && sampler->reports.count >= SPOTS);
  uint64_t budget = modest ? sampler->budget / 8 : sampler->budget;
  return sampler->spent > budget * (even && pairs > 1 ? 1 : 8) || (even && pairs >= EVEN_PAIRS);
}

// A block and its mirror image cancel any trend along the grid's axes, such as a causal mask makes.
// Steps of the golden ratio spread the pairs evenly, from a start that the kernel cannot foresee.
static void take_pairs(Sampler *sampler) {
  Rng rng = {rng_at(sampler->run->sampling.seed, sampler->stage - sampler->run->stages)};
  uint64_t half = sampler->blocks / 2 - 1, least = UINT64_MAX, most = 0;
  double place = rng_unit(&rng);
  for (uint64_t pairs = 1; pairs <= MIN(half, MAX_PAIRS) && can_go_on(sampler); pairs++) {
    place = fmod(place + (sqrt(5) - 1) / 2, 1);
    uint64_t index = 1 + (uint64_t)(place * (double)half);
    while (has_run(sampler, index)) index = index % half + 1;
    uint64_t cost = take_block(sampler, index);
    cost += take_block(sampler, sampler->blocks - 1 - index);
    least = MIN(least, cost);
    most = MAX(most, cost);
    if (has_enough(sampler, pairs, most - least <= most / 32)) break;
  }
}

static void take_the_rest(Sampler *sampler) {
  for (uint64_t index = 0; index < sampler->blocks && run_is_sound(sampler->run); index++) {
    if (has_run(sampler, index)) continue;
    BlockReport *report =
        sampler->reports.count < FEW_BLOCKS ? NEW(&sampler->run->arena, BlockReport, 1) : NULL;
    if (report) PUSH(&sampler->run->arena, sampler->reports, report);
    launch_block(sampler->launch, index, report);
  }
  launch_finish(sampler->launch);
  launch_collect(&sampler->stage->usage, &sampler->run->arena, sampler->launch, 1);
  sampler->stage->whole = true;
}

// For blocks that wait for those before them, as in a scan.
static void take_the_first(Sampler *sampler) {
  launch_abandon(sampler->launch);
  launch_collect(&sampler->stage->usage, &sampler->run->arena, sampler->launch, 0);
  sampler->stage->usage = (Usage){0};
  sampler->reports.count = sampler->stage->sampled.count = 0;
  for (uint64_t index = 1; index < MIN(2 * EVEN_PAIRS, sampler->blocks - 1); index++)
    take_block(sampler, index);
  launch_abandon(sampler->launch);
  weigh(sampler, sampler->blocks);
}

// The first and the last block are often unlike the others, so they stand only for themselves.
static void sample_launch(Sampler *sampler) {
  bool resident = sampler->blocks <= launch_capacity(sampler->launch);
  bool shares_work = sampler->stage->setup.code->shares_work &&
                     sampler->blocks <= 2 * launch_capacity(sampler->launch);
  uint64_t few = sampler->run->sampling.aim == SAMPLE_FOR_COST ? FEW_BLOCKS / 2 : FEW_BLOCKS;
  if (sampler->blocks > few && !shares_work) {
    take_block(sampler, 0);
    take_block(sampler, sampler->blocks - 1);
    if (can_go_on(sampler)) weigh(sampler, 2);
    take_pairs(sampler);
    if (!run_is_sound(sampler->run)) return;
    if (can_go_on(sampler))
      weigh(sampler, sampler->blocks - 2);
    else if (!resident)
      take_the_first(sampler);
    if (can_go_on(sampler)) return;
  }
  take_the_rest(sampler);
}

// Zeros are the guess that is least likely to lead a later launch astray.
static void start_guessing(Run *run) {
  run->session.incomplete = true;
  for (size_t i = 0; i < run->regions.count; i++) {
    Region *region = run->regions.items[i];
    if (region->access < ACCESS_OUTPUT) continue;
    region->byte = 0;
    region_set_garbage(region, false);
  }
}

// `context` gathers the reports of blocks that wrote to an output.
static bool sample_stage(Run *run, Stage *stage, Launch *launch, void *context) {
  Reports *writers = context;
  Sampler sampler = {run, stage, launch, setup_clusters(&stage->setup),
                     .budget = SAMPLE_BUDGET / run->stage_count};
  sample_launch(&sampler);
  for (size_t i = 0; i < sampler.reports.count; i++) {
    stage->retimed |= sampler.reports.items[i]->steered;
    if (sampler.reports.items[i]->output) PUSH(&run->arena, *writers, sampler.reports.items[i]);
  }
  if (!stage->whole && stage + 1 < run->stages + run->stage_count) start_guessing(run);
  return true;
}

static int by_cost(const void *a, const void *b) {
  const BlockReport *left = *(BlockReport *const *)a, *right = *(BlockReport *const *)b;
  if (left->instructions != right->instructions)
    return left->instructions < right->instructions ? -1 : 1;
  if (left->element != right->element) return left->element < right->element ? -1 : 1;
  return (left->output->address > right->output->address) -
         (left->output->address < right->output->address);
}

static bool is_result(const Run *run, size_t binding) {
  const Region *region = run->regions.items[binding];
  return (region->access == ACCESS_OUTPUT || region->access == ACCESS_INOUT) && region->size;
}

// Half the spots are from the cheapest blocks, which are where a kernel would gain by idling. One
// that no other block can have changed, or misled, is known at once.
static SampledElements choose_spots(Run *run, Arena *arena, Reports reports, bool final) {
  SampledElements spots = {0};
  if (reports.count) qsort(reports.items, reports.count, sizeof *reports.items, by_cost);
  for (size_t i = 0; i < MIN(reports.count, SPOTS); i++) {
    size_t from_end = (SPOTS - 1 - i) * (reports.count - SPOTS / 2) / (SPOTS / 2);
    const BlockReport *report =
        reports.items[i < SPOTS / 2 || reports.count <= SPOTS ? i : reports.count - 1 - from_end];
    SampledElement spot = {.index = report->element};
    while (run->regions.items[spot.binding] != report->output) spot.binding++;
    if (final && !report->guessed) run_read_spot(run, &spot);
    PUSH(arena, spots, spot);
  }
  Rng rng = {run->sampling.seed};
  for (size_t i = 0; spots.count < SPOTS / 2 && i < SPOTS * run->request->binding_count; i++) {
    size_t binding = i % run->request->binding_count;
    const Region *region = run->regions.items[binding];
    if (is_result(run, binding) && !run->sampling.sparse_outputs)
      PUSH(arena, spots,
           (SampledElement){binding, .index = rng_below(&rng, region->size / region->element)});
  }
  return spots;
}

// Whether a right kernel writes every element.
static bool must_be_covered(const Run *run, size_t binding) {
  for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++)
    if (stage->step->kind == STEP_MEMSET && stage->step->memset.binding == binding) return false;
  return run->regions.items[binding]->access == ACCESS_OUTPUT;
}

// The `nth` element that no launch writes. There must be that many.
static uint64_t find_gap(const Region *region, uint64_t nth) {
  size_t word = 0;
  for (uint64_t gaps; nth >= (gaps = __builtin_popcountll(~region->covered[word])); word++)
    nth -= gaps;
  uint64_t gaps = ~region->covered[word];
  while (nth--) gaps &= gaps - 1;
  return word * 64 + __builtin_ctzll(gaps);
}

// Where it can be right to leave elements as they were, a few such become spots.
static void check_coverage(SampledElements *spots, Arena *arena, Run *run) {
  Rng rng = {run->sampling.seed};
  for (size_t i = 0; i < run->request->binding_count && run_is_sound(run); i++) {
    const Region *region = run->regions.items[i];
    uint64_t count = region->size / region->element, missing = count;
    if (!region->covered) continue;
    for (size_t word = 0; word <= count / 64; word++)
      missing -= __builtin_popcountll(region->covered[word]);
    if (missing && must_be_covered(run, i))
      finding_set(run->session.finding, VERDICT_WRONG,
                  "%s: `%s[%llu]` is never written: the launches miss %llu of its %llu elements",
                  run->session.source_name, region->name, (unsigned long long)find_gap(region, 0),
                  (unsigned long long)missing, (unsigned long long)count);
    for (size_t j = 0; j < MIN(missing, GAP_SPOTS); j++) {
      SampledElement spot = {i, .index = find_gap(region, rng_below(&rng, missing)), .known = true};
      if (region->access == ACCESS_INOUT) run_read_spot(run, &spot);
      PUSH(arena, *spots, spot);
    }
  }
}

// What is updated in place must be as it was when the probe starts. A fill can be made again.
static uint8_t **save_inouts(Run *run) {
  uint8_t **copies = NEW(&run->arena, uint8_t *, run->request->binding_count);
  for (size_t i = 0; i < run->request->binding_count; i++) {
    Region *region = run->regions.items[i];
    if (region->access != ACCESS_INOUT || (region->has_fill && !region->changed)) continue;
    region_touch(region, 0, region->size);
    copies[i] = arena_copy(&run->arena, region->data, region->size);
  }
  return copies;
}

static void restore_inouts(Run *run, uint8_t *const *copies) {
  for (size_t i = 0; i < run->request->binding_count; i++) {
    Region *region = run->regions.items[i];
    if (region->access != ACCESS_INOUT) continue;
    region->pages_unready = 0;
    if (copies[i])
      memcpy(region->data, copies[i], region->size);
    else
      region_fill(region, &region->fill, 0);
  }
}

// Whether what a block wrote stays as it is. If another block of the launch changed it with plain
// stores, that would be a race.
static bool writes_are_final(const Run *run) {
  for (size_t i = 0; i < run->stage_count; i++)
    if ((run->stages[i].step->kind == STEP_LAUNCH) != (i + 1 == run->stage_count)) return false;
  return run->stage_count && !run->stages[run->stage_count - 1].setup.code->has_strong_writes;
}

static bool needs_probe(const Run *run, SampledElements spots) {
  bool needed = false;
  for (size_t i = 0; i < spots.count; i++) needed |= !spots.items[i].known;
  for (size_t i = 0; i < run->stage_count; i++) needed |= run->stages[i].retimed;
  return needed;
}

static bool ran_in_full(const Run *run) {
  for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++)
    if (stage->step->kind == STEP_LAUNCH && (!stage->whole || stage->retimed)) return false;
  return true;
}

// True if it is known what the launches cover.
static bool verify(Run *run, SampledElements spots, uint8_t *const *inouts) {
  uint64_t budget = MIN(PROBE_BUDGET, run->sampling.budget);
  bool seen_all = probe_plan(run, spots, budget);
  if (!run_is_sound(run) || (seen_all && !needs_probe(run, spots))) return seen_all;
  restore_inouts(run, inouts);
  return probe_run(run, spots, budget) || seen_all;
}

SampledElements run_sample(Run *run, Arena *arena) {
  uint8_t **inouts = save_inouts(run);
  for (size_t i = 0; i < run->request->binding_count; i++) {
    Region *region = run->regions.items[i];
    if (is_result(run, i) && !run->sampling.sparse_outputs) region->covered = bits_create(region);
  }
  Reports reports = {0};
  run_stages(run, LAUNCH_SAMPLE, sample_stage, &reports);
  bool full = ran_in_full(run), final = writes_are_final(run);
  if (full || final) session_check_outputs(&run->session);
  if (!run_is_sound(run)) return (SampledElements){0};
  SampledElements spots = run->sampling.aim == SAMPLE_FOR_COST
                              ? (SampledElements){0}
                              : choose_spots(run, arena, reports, final);
  for (size_t i = 0; full && i < spots.count; i++) run_read_spot(run, &spots.items[i]);
  if (full || verify(run, spots, inouts)) check_coverage(&spots, arena, run);
  return spots;
}
