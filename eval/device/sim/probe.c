// Gives a few elements of the outputs their true values, by running only the blocks that they need.
//
// Going backward through the launches, a slice that works out nothing but addresses shows which
// blocks write what is wanted. What those blocks read is then wanted from the launches before.
#include "base/rng.h"
#include "eval/device/sim/run.h"

enum { WITNESSES = 4, TRIAL_BLOCKS = 64 };

// Stops a pass that has a budget of its own, without making a finding of that.
typedef struct {
  Run *run;
  uint64_t limit;
} Allowance;

static Allowance allow(Run *run, uint64_t budget) {
  Allowance allowance = {run, run->session.budget};
  run->session.executed = run->session.next_look = 0;
  run->session.budget = budget;
  return allowance;
}

// False if the budget ran out.
static bool settle(Allowance allowance) {
  Session *session = &allowance.run->session;
  bool within = !session->cut_short;
  session->cut_short = false;
  session->budget = allowance.limit;
  return within;
}

// Whether the blocks that remain would fit the budget, at the rate so far.
static bool on_course(const Session *session, uint64_t started, uint64_t done, uint64_t count) {
  double each = (double)(session->executed - started) / (double)done;
  return done < MIN(TRIAL_BLOCKS, count / 1024 + 2) ||
         (double)started + each * (double)count <= (double)session->budget;
}

static void add_pick(Run *run, Stage *stage, Pick pick) {
  for (size_t i = 0; i < stage->picks.count; i++)
    if (stage->picks.items[i].index == pick.index) {
      stage->picks.items[i].weight += pick.weight;
      return;
    }
  PUSH(&run->arena, stage->picks, pick);
}

static void want(Run *run, const SampledElement *spot) {
  Region *region = run->regions.items[spot->binding];
  if (spot->index >= region->size / region->element) return;
  if (!region->wanted) region->wanted = bits_create(region);
  bits_set(region->wanted, region, spot->index * region->element, region->element);
}

static bool trace(BlockReport *report, Launch *launch, uint64_t index) {
  return launch_block(launch, index, report) && !report->steered && !launch_is_waiting(launch);
}

// Most kernels write their output in the order of their blocks, or of their rows of blocks.
static bool find_writer(Run *run, Stage *stage, Launch *launch, const SampledElement *spot) {
  Region *region = run->regions.items[spot->binding];
  uint64_t address = region->address + spot->index * region->element, low = 0,
           high = setup_clusters(&stage->setup);
  BlockReport report = {0};
  bool traced = true;
  want(run, spot);
  while (high - low > 1 && traced) {
    traced = trace(&report, launch, low + (high - low) / 2);
    *(report.lowest <= address ? &low : &high) = report.index;
  }
  uint64_t reach = MIN(low + 1, stage->setup.grid.y > 1 ? stage->setup.grid.x : 1);
  for (uint64_t back = 0; back < reach && traced && !(back && report.is_wanted); back++)
    traced = trace(&report, launch, low - back);
  bits_destroy(&region->wanted, region);
  if (traced && report.is_wanted) add_pick(run, stage, (Pick){.index = report.index});
  return traced && report.is_wanted;
}

// With plain stores in the last launch, one writer of an element is all its writers.
static bool find_writers(Run *run, Stage *stage, SampledElements spots) {
  if (run->sampling.budget || stage->step->kind != STEP_LAUNCH ||
      stage->setup.code->has_strong_writes)
    return false;
  Launch *launch = run_launch(run, stage, LAUNCH_STORES);
  bool found = launch;
  for (size_t i = 0; found && i < spots.count; i++)
    found = find_writer(run, stage, launch, &spots.items[i]);
  if (launch) launch_close(launch);
  return found;
}

// Blocks drawn in proportion to what they store.
typedef struct {
  Rng rng;
  uint64_t total;
  BlockReport blocks[WITNESSES];
} Witnesses;

static void offer(Witnesses *witnesses, const BlockReport *report) {
  witnesses->total += report->stored_bytes;
  for (size_t i = 0; i < WITNESSES && report->stored_bytes; i++)
    if (rng_unit(&witnesses->rng) * (double)witnesses->total < (double)report->stored_bytes)
      witnesses->blocks[i] = *report;
}

// If the launch stores much more than its sample says, the work is in blocks that the sample
// missed. Some of those then stand for the difference.
static void make_up_for_missed_work(Run *run, Stage *stage, const Witnesses *witnesses) {
  double missed = (double)witnesses->total - (double)stage->usage.counters.global_store_bytes;
  if (!run->session.timed || !stage->usage.ops || stage->setup.code->has_strong_writes ||
      missed <= (double)witnesses->total / 4)
    return;
  stage->retimed = true;
  for (const BlockReport *block = witnesses->blocks; block < witnesses->blocks + WITNESSES; block++)
    add_pick(run, stage, (Pick){block->index, missed / WITNESSES / (double)block->stored_bytes});
}

static bool scan_stores(Run *run, Stage *stage) {
  Launch *launch = run_launch(run, stage, LAUNCH_STORES);
  if (!launch) return false;
  uint64_t count = setup_clusters(&stage->setup), started = run->session.executed, done = 0;

  Witnesses witnesses = {.rng = {run->sampling.seed}};
  BlockReport report;
  while (done < count && trace(&report, launch, done) &&
         on_course(&run->session, started, done + 1, count)) {
    if (report.is_wanted) PUSH(&run->arena, stage->picks, (Pick){.index = done});
    offer(&witnesses, &report);
    done++;
  }
  launch_close(launch);
  if (done == count && !stage->whole) make_up_for_missed_work(run, stage, &witnesses);
  return done == count;
}

static bool scan_loads(Run *run, Stage *stage) {
  Launch *launch = run_launch(run, stage, LAUNCH_LOADS);
  if (!launch) return false;
  uint64_t count = stage->whole ? setup_clusters(&stage->setup) : stage->picks.count, done = 0;
  BlockReport report;
  while (done < count &&
         trace(&report, launch, stage->whole ? done : stage->picks.items[done].index))
    done++;
  launch_close(launch);
  return done == count;
}

static bool any_launch_before(const Run *run, const Stage *stage) {
  while (stage > run->stages && stage[-1].step->kind != STEP_LAUNCH) stage--;
  return stage > run->stages;
}

// False if the stage, and all before it, must run whole. `*covering` is cleared once what the
// launches write is no longer known.
static bool plan_stage(Run *run, Stage *stage, bool has_writers, bool *covering) {
  if (stage->step->kind == STEP_MEMSET) {
    Region *region = run->regions.items[stage->step->memset.binding];
    bits_destroy(&region->wanted, region);
    return true;
  }

  stage->whole &= stage->retimed;
  if (!has_writers && !scan_stores(run, stage)) *covering = false, stage->whole = true;
  for (size_t i = 0; stage->retimed && i < stage->sampled.count; i++)
    add_pick(run, stage, stage->sampled.items[i]);
  stage->whole |= stage->setup.code->communicates;
  return !any_launch_before(run, stage) || scan_loads(run, stage);
}

bool probe_plan(Run *run, SampledElements spots, uint64_t budget) {
  Allowance allowance = allow(run, budget);
  bool covering = true;
  Stage *stage = run->stages + run->stage_count;
  run->session.incomplete = false;
  bool has_writers = run->stage_count && find_writers(run, stage - 1, spots);
  for (size_t i = 0; !has_writers && i < spots.count; i++) want(run, &spots.items[i]);
  for (; stage > run->stages && run_is_sound(run); has_writers = false)
    if (!plan_stage(run, --stage, has_writers, &covering)) break;
  covering &= stage == run->stages && run_is_sound(run);
  while (stage > run->stages) (--stage)->whole = true;
  // A slice has no checks, so only what it says of an address can be believed.
  Verdict verdict = run->session.finding->verdict;
  if (verdict == VERDICT_TIMEOUT) *run->session.finding = (Finding){0};
  if (verdict == VERDICT_TIMEOUT || run->session.cut_short) run->stages->whole = true;
  return settle(allowance) && covering;
}

// What a sample has shown of the cost, before any is spent.
static bool is_affordable(const Run *run, uint64_t budget) {
  double cost = 0;
  for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++) {
    if (!stage->usage.ops) continue;
    double share =
        stage->whole ? 1 : (double)stage->picks.count / (double)setup_clusters(&stage->setup);
    cost += share * (double)stage->usage.counters.warp_instructions;
  }
  return cost <= (double)budget;
}

static bool run_picks(Usage *usage, Run *run, const Stage *stage, Launch *launch) {
  uint64_t count = stage->whole ? setup_clusters(&stage->setup) : stage->picks.count,
           started = run->session.executed;
  for (uint64_t i = 0; i < count; i++) {
    if (!launch_block(launch, stage->whole ? i : stage->picks.items[i].index, NULL)) return false;
    if (!stage->whole && stage->picks.items[i].weight)
      launch_collect(usage, &run->arena, launch, stage->picks.items[i].weight);
    else if (!stage->whole && stage->retimed)
      launch_collect(usage, &run->arena, launch, 0);
    if (!stage->usage.ops && !on_course(&run->session, started, i + 1, count)) return false;
  }
  if (!launch_finish(launch)) return false;
  launch_collect(usage, &run->arena, launch, stage->whole);
  return true;
}

static bool run_stage(Run *run, Stage *stage, Launch *launch, void *context UNUSED) {
  Usage usage = {0};
  if (!run_picks(&usage, run, stage, launch)) return false;
  if (stage->whole || stage->retimed) stage->usage = usage;
  return true;
}

bool probe_run(Run *run, SampledElements spots, uint64_t budget) {
  if (!is_affordable(run, budget)) return false;
  Allowance allowance = allow(run, budget);
  bool done = run_stages(run, LAUNCH_EXACT, run_stage, NULL);
  if (!settle(allowance) || !done) return false;
  for (size_t i = 0; i < spots.count; i++) run_read_spot(run, &spots.items[i]);
  bool whole = true;
  for (size_t i = 0; i < run->stage_count; i++)
    whole &= run->stages[i].whole || !run->stages[i].setup.code;
  // With several launches, one that did not run whole might have mended an element.
  if (whole || !any_launch_before(run, &run->stages[run->stage_count - 1]))
    session_check_outputs(&run->session);
  return run_is_sound(run);
}
