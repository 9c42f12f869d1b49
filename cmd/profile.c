// kernelite profile: says where a kernel's time goes.
#include "cmd/profile.h"

#include <stdlib.h>

#include "base/file.h"
#include "cmd/cli/device_options.h"
#include "cmd/cli/import_options.h"
#include "cmd/terminal/print.h"
#include "eval/plan/kernel.h"
#include "eval/problem/shape.h"

enum { LABEL_WIDTH = 12, CONTEXT_LINES = 2 };

typedef struct {
  const char *timeline;
} ProfileArgs;

// Where a workload stands under the chip's two roofs. Rates are for a second.
typedef struct {
  double byte_rate, peak_byte_rate;
  double flop_rate, peak_flop_rate;
} Roofline;

static bool place(Roofline *out, const Problem *problem, size_t index, const Chip *chip,
                  const WorkloadResult *result, Error *err) {
  double flops, bytes, time_us = result->time_us;
  if (!workload_cost(&flops, &bytes, problem, &problem->workloads.items[index], err)) return false;
  if (result->bytes > 0) bytes = result->bytes;
  *out = (Roofline){1e6 * bytes / time_us, chip->bandwidth, 1e6 * flops / time_us,
                    problem_peak_flops(problem, chip)};
  return true;
}

static bool is_compute_bound(Roofline r) {
  return r.flop_rate / r.peak_flop_rate > r.byte_rate / r.peak_byte_rate;
}

static void add_roofline(cJSON *workload, Roofline r) {
  cJSON *json = cJSON_AddObjectToObject(workload, "roofline");
  cJSON_AddStringToObject(json, "roof", is_compute_bound(r) ? "compute" : "memory");
  cJSON_AddNumberToObject(json, "bytes_per_second", r.byte_rate);
  cJSON_AddNumberToObject(json, "peak_bytes_per_second", r.peak_byte_rate);
  cJSON_AddNumberToObject(json, "flops_per_second", r.flop_rate);
  cJSON_AddNumberToObject(json, "peak_flops_per_second", r.peak_flop_rate);
}

bool profile_to_json(cJSON *object, const Problem *problem, const Evaluation *evaluation,
                     const Chip *chip, Error *err) {
  evaluation_to_json(object, evaluation);
  for (size_t i = 0; i < evaluation->workloads.count; i++) {
    Roofline roofline;
    if (!place(&roofline, problem, i, chip, &evaluation->workloads.items[i], err)) return false;
    add_roofline(cJSON_GetArrayItem(json_get(object, "workloads"), (int)i), roofline);
  }
  return true;
}

// A label, which may be empty, starts a line that the caller ends.
static void print_label(Console *out, const char *label) {
  console_print(out, DIM, "  %-*s", LABEL_WIDTH, label);
}

static void print_rate(Console *out, const char *label, double rate, double peak,
                       const char *unit) {
  print_label(out, label);
  console_print(out, PLAIN, "%.*f of %.0f %s (%s)\n", rate < 100e9, rate / 1e9, peak / 1e9, unit,
                unit_format(&out->arena, UNIT_SHARE, rate / peak));
}

static void print_roofline(Console *out, Roofline r) {
  print_label(out, "roofline");
  console_print(out, PLAIN, "under the %s roof", is_compute_bound(r) ? "compute" : "memory");
  if (r.flop_rate > 0 && r.byte_rate > 0)
    console_print(out, PLAIN, ": %.3g flops a byte, and the ridge is at %.3g",
                  r.flop_rate / r.byte_rate, r.peak_flop_rate / r.peak_byte_rate);
  console_print(out, PLAIN, "\n");
  print_rate(out, "memory", r.byte_rate, r.peak_byte_rate, "GB/s");
  if (r.flop_rate > 0) print_rate(out, "compute", r.flop_rate, r.peak_flop_rate, "GFLOP/s");
}

static void print_sampling(Console *out, const Sampling *sampling) {
  if (!sampling->samples) return;
  print_label(out, "samples");
  console_print(out, PLAIN, "%d, from %s to %s", sampling->samples,
                unit_format(&out->arena, UNIT_MICROSECONDS, sampling->fastest_us),
                unit_format(&out->arena, UNIT_MICROSECONDS, sampling->slowest_us));
  if (sampling->clock_mhz > 0) console_print(out, PLAIN, ", at %.0f MHz", sampling->clock_mhz);
  console_print(out, PLAIN, "\n");
  for (size_t i = 0; sampling->launches.count > 1 && i < sampling->launches.count; i++) {
    HotLine launch = sampling->launches.items[i];
    print_label(out, i ? "" : "launches");
    console_print(out, PLAIN, "line %d: %s\n", launch.line,
                  unit_format(&out->arena, UNIT_SHARE, launch.share));
  }
}

static Texts simulated_lines(Arena *arena, const WorkloadResult *result) {
  const Counters *counters = &result->counters;
  const struct {
    const char *label;
    uint64_t count;
  } shown[] = {{"warp instructions", counters->warp_instructions},
               {"global load sectors", counters->global_load_sectors},
               {"global store sectors", counters->global_store_sectors},
               {"DRAM bytes", counters->dram_bytes},
               {"shared bank conflicts", counters->shared_bank_conflicts},
               {"local memory bytes", counters->local_bytes}};
  Texts lines = {0};
  PUSH(arena, lines,
       text_format(arena, "occupancy: %s", unit_format(arena, UNIT_SHARE, result->occupancy)));
  for (size_t i = 0; i < COUNT(shown); i++)
    PUSH(arena, lines,
         text_format(arena, "%s: %s", shown[i].label,
                     unit_format(arena, UNIT_COUNT, (double)shown[i].count)));
  return lines;
}

static void print_launches(Console *out, LaunchTimes launches) {
  for (size_t i = 0; launches.count > 1 && i < launches.count; i++) {
    const LaunchTime *launch = &launches.items[i];
    print_label(out, i ? "" : "modelled");
    console_print(out, PLAIN, "line %d: %s, %s\n", launch->line,
                  unit_format(&out->arena, UNIT_MICROSECONDS, launch->time_us), launch->bottleneck);
  }
}

static void print_counters(Console *out, const WorkloadResult *result) {
  const Metrics *metrics = &result->profile;
  if (!metrics->measured && !result->simulated) return;
  print_label(out, "bottleneck");
  console_print(out, BOLD, "%s",
                metrics->measured ? metrics_bottleneck(metrics) : result->bottleneck);
  if (metrics->measured)
    console_print(out, PLAIN, ", by the GPU's counters for the launch on line %d\n", metrics->line);
  else
    console_print(out, PLAIN, ", by the simulator's counters\n");
  Texts lines = metrics->measured ? metrics_lines(&out->arena, metrics)
                                  : simulated_lines(&out->arena, result);
  for (size_t i = 0; i < lines.count; i++) {
    print_label(out, i ? "" : "counters");
    console_print(out, PLAIN, "%s\n", lines.items[i]);
  }
}

// The hot line that is `line`, or else one within `reach` of it; or NULL.
static const HotLine *find_hot(HotLines hot, int line, int reach) {
  for (size_t i = 0; i < hot.count; i++)
    if (abs(hot.items[i].line - line) <= reach) return &hot.items[i];
  return NULL;
}

static void print_source(Console *out, const char *text, HotLines hot) {
  if (!hot.count) return;
  console_print(out, BOLD, "\nThe costliest lines");
  console_print(out, PLAIN, ", by their share of the simulator's time for the first workload\n");
  int number = 1, last_shown = 0;
  for (Str line, rest = str_of(text); str_split(&line, &rest, '\n'); number++) {
    if (!find_hot(hot, number, CONTEXT_LINES) || (!line.size && !rest.size)) continue;
    if (last_shown && last_shown != number - 1) console_print(out, DIM, "%12s\n", "…");
    last_shown = number;
    const HotLine *own = find_hot(hot, number, 0);
    console_print(out, YELLOW, "%6s", own ? unit_format(&out->arena, UNIT_SHARE, own->share) : "");
    console_print(out, DIM, "%5d", number);
    console_print(out, own ? PLAIN : DIM, "%s%.*s\n", line.size ? "  " : "", STR_ARG(line));
  }
}

static void print_workload(Console *out, const WorkloadResult *result, Roofline roofline) {
  console_print(out, BOLD, "\n%s\n",
                result->axes.count ? unit_shape(&out->arena, result->axes) : "The workload");
  print_roofline(out, roofline);
  print_sampling(out, &result->sampling);
  print_launches(out, result->launches);
  print_counters(out, result);
}

static bool print_profile(Invocation *invocation, const Job *job, const Evaluation *evaluation,
                          const Chip *chip, Error *err) {
  cJSON *json = json_new_object(invocation->arena);
  if (invocation->args.json)
    return profile_to_json(json, job->problem, evaluation, chip, err) &&
           invocation_print_json(invocation, json, err);
  print_evaluation(&invocation->out, job->kernel.name, evaluation);
  for (size_t i = 0; i < evaluation->workloads.count; i++) {
    const WorkloadResult *result = &evaluation->workloads.items[i];
    Roofline roofline;
    if (!place(&roofline, job->problem, i, chip, result, err)) return false;
    print_workload(&invocation->out, result, roofline);
  }
  print_source(&invocation->out, job->kernel.text, evaluation->hot_lines);
  return true;
}

// The timeline goes to its file alone, and so is taken out of the evaluation.
static bool write_timeline(Invocation *invocation, const char *path, const Job *job,
                           Evaluation *evaluation, Error *err) {
  const WarpTimeline *timeline = evaluation->timeline;
  evaluation->timeline = NULL;
  if (!timeline)
    return invocation->rejected ||
           FAIL(err, ERROR_INPUT, "%s: there is no timeline, as the simulator ran no launch of it",
                job->kernel.name);
  cJSON *trace = timeline_to_trace(invocation->arena, timeline, job->kernel.text);
  return file_write(path, str_of(json_print(invocation->arena, trace)), err);
}

static void show_progress(void *log, const void *path, const char *step, double done) {
  print_judging(log, path, step, done);
}

static bool run(Invocation *invocation, Error *err) {
  const char *path = invocation->args.operands.items[1];
  const ProfileArgs *own = invocation->own;
  Job job = {JOB_JUDGE,
             invocation_load_problem(invocation, err),
             {path, NULL},
             .seed = invocation_seed(invocation),
             .timeline = own->timeline,
             .profile = true};
  if (job.problem) job.kernel.text = file_read_text(invocation->arena, path, KERNEL_MAX_BYTES, err);
  Pool *pool = job.kernel.text ? invocation_open_pool(invocation, err) : NULL;
  if (!pool) return false;
  JobResult result;
  pool->on_progress = show_progress;
  pool->context = &invocation->log;
  pool_submit(pool, &job, false, (void *)path);
  if (!pool_wait(&result, invocation->arena, pool, err)) return false;
  if (result.failed) return FAIL(err, result.error.kind, "%s", result.error.message);
  invocation->rejected = result.evaluation.verdict != VERDICT_OK;
  if (result.evaluation.no_profile)
    console_print(&invocation->log, YELLOW, "The GPU's counters cannot be read: %s\n",
                  result.evaluation.no_profile);
  console_flush_quietly(&invocation->log);
  if (own->timeline && !write_timeline(invocation, own->timeline, &job, &result.evaluation, err))
    return false;
  return print_profile(invocation, &job, &result.evaluation, &pool->device.chip, err);
}

static const Option options[] = {
    {"json", NULL, OPTION_FLAG, INTO(json),
     .help = "Print what `eval` does, with a roofline and a profile for each workload."},
    {"seed", "S", OPTION_SEED, INTO(seed),
     .help = "Picks the shapes and the inputs; random by default."},
    {"timeline", "FILE", OPTION_TEXT, OWN(ProfileArgs, timeline),
     .help = "Write what a few blocks' warps wait for in the model, as a trace for Perfetto."},
    {0},
};

const Command profile_command = {
    .name = "profile",
    .operands = {"PROBLEM", "KERNEL.cu"},
    .summary = "Say where a kernel's time goes",
    .description = "Judges a kernel, then prints for each workload its place under the roofline, "
                   "its bottleneck and its counters, and then its costliest source lines. The "
                   "counters are the GPU's where it allows that, and otherwise the simulator's.",
    .groups = {{"Options", options}, {"Problem", import_options}, {"Device", device_options}},
    .examples = {{"profile sgemm mine.cu", "Find what holds the kernel back."}},
    .own_size = sizeof(ProfileArgs),
    .run = run,
};
