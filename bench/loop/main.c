// What the search loop itself costs: one long run with the real prompts and the real store, whose
// model and judge answer at once. Their own time, which is small, is included.
//
//   bench_loop                         from the root of the checkout
//   bench_loop CANDIDATES URL FOLDER   asks that model server, and keeps the run; for bench/peers
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/file.h"
#include "search/loop/run.h"
#include "tests/doubles/services/fake_services.h"

static const int64_t marks[] = {200, 2000, 20000};

typedef struct {
  const char *kernel; // a real one, for its size
  Llm *llm;
  int replies;
  size_t marks_passed;
  double seconds_at_mark;
} Bench;

static double cpu_seconds(void) {
  return (double)clock() / CLOCKS_PER_SEC;
}

static void model(LlmReply *out, Arena *arena, void *context, const FakeQuestion *question UNUSED) {
  Bench *bench = context;
  int n = ++bench->replies;
  out->text = text_format(arena,
                          "Plan: keep each row in registers, take %d\n```cuda\n// %d\n%s```\n"
                          "Next: split long rows among blocks, take %d\n"
                          "<guidance>\n## Pitfalls\nLesson %d.\n</guidance>\n",
                          n, n, bench->kernel, n, n);
  out->usage = (TokenUsage){.input = 4000, .output = 1500};
}

static void ask_server(LlmReply *out, Arena *arena, void *context, const FakeQuestion *question) {
  Llm *llm = ((Bench *)context)->llm;
  llm_submit(llm, &question->request, NULL);
  while (!llm_collect(out, arena, llm)) llm_wait(llm, NULL, 0, INFINITY, &out->error);
}

static void add_details(Evaluation *evaluation, Arena *arena, Rng *rng) {
  for (size_t i = 0; i < evaluation->workloads.count; i++) {
    WorkloadResult *result = &evaluation->workloads.items[i];
    result->simulated = true, result->bottleneck = "dram", result->occupancy = 0.5;
#define DRAW(name) result->counters.name = rng_below(rng, 1 << 26);
    COUNTERS(DRAW)
  }
  PUSH(arena, evaluation->resources, (Resources){"softmax", 40, 128, 0});
  for (int line = 20; line < 25; line++) PUSH(arena, evaluation->hot_lines, (HotLine){line, 0.1});
}

// A quarter of the kernels are wrong; the rest fall anywhere.
static void evaluate(Evaluation *evaluation, Arena *arena, const Job *job) {
  Rng rng = {hash_u64(str_of(job->kernel.text))};
  evaluation->fingerprint = text_format(arena, "%064llx", (unsigned long long)rng.state);
  if (job->kind == JOB_COMPILE) return;
  if (rng_below(&rng, 4) == 0) {
    evaluation->verdict = VERDICT_WRONG;
    evaluation->message = "kernel.cu: y[3, 17] is 0.25, not 0.5, for rows = 5, cols = 33";
    return;
  }
  double times[MAX_WORKLOADS];
  for (size_t i = 0; i < MAX_WORKLOADS; i++) times[i] = 2 + 98 * rng_unit(&rng);
  fake_times(evaluation, arena, job->problem, times);
  evaluation->cell = cell_at((int)rng_below(&rng, CELL_COUNT));
  add_details(evaluation, arena, &rng);
}

// An evaluation reaches the loop as JSON, and reading that is the loop's work too.
static void judge(JobResult *out, Arena *arena, void *context UNUSED, const Job *job,
                  bool fresh UNUSED) {
  cJSON *sent = json_new_object(arena);
  evaluate(&out->evaluation, arena, job);
  evaluation_to_json(sent, &out->evaluation);
  const cJSON *received = json_parse(arena, (Source){"", json_print(arena, sent)}, &out->error);
  out->failed = !evaluation_from_json(&out->evaluation, arena, received, &out->error);
}

static void observe(void *context, const Run *run, const Progress *progress UNUSED) {
  Bench *bench = context;
  size_t mark = bench->marks_passed;
  if (mark == COUNT(marks) || run_history(run)->judged_replies < marks[mark]) return;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  long from = mark ? marks[mark - 1] : 0;
  double now = cpu_seconds();
  printf("| %ld to %ld | %.2f | %.0f |\n", from + 1, (long)marks[mark],
         1e3 * (now - bench->seconds_at_mark) / (double)(marks[mark] - from),
         (double)usage.ru_maxrss / 1024);
  bench->seconds_at_mark = now;
  bench->marks_passed++;
}

static bool time_resuming(SearchConfig config, const Problem *problem, Services *services,
                          Error *err) {
  double before = cpu_seconds();
  config.budget++;
  Run *run = run_open(&config, problem, services, (Observer){0}, err);
  bool ok = run && run_to_end(run, err);
  run_close(run);
  if (ok)
    printf("\nResuming the run for one more candidate takes %.2f s.\n", cpu_seconds() - before);
  return ok;
}

static bool search(SearchConfig config, FakeModel *answer, Arena *arena, Error *err) {
  const Problem *problem = problem_load(arena, "softmax", err);
  Llm *llm = problem ? llm_open(NULL, NULL, err) : NULL;
  if (!llm) return false;
  config.seed_given = true;
  config.off[MECHANISM_TUNING] = true; // its cost is for each trial, not each candidate

  Bench bench = {.kernel = problem->seeds.items[problem->seeds.count - 1].text,
                 .llm = llm,
                 .seconds_at_mark = cpu_seconds()};
  FakeServices fake = {.model = answer, .judge = judge, .context = &bench};
  fake_services_init(&fake);
  printf("| candidates | ms of CPU for each | peak MiB |\n|---|---|---|\n");
  Run *run = run_open(&config, problem, &fake.services, (Observer){observe, &bench}, err);
  bool ok = run && run_to_end(run, err);
  run_close(run);
  llm_close(llm);
  return ok && (answer == ask_server || time_resuming(config, problem, &fake.services, err));
}

static bool measure_alone(Arena *arena, Error *err) {
  SearchConfig config = config_defaults();
  config.models = &(Model){.name = "instant", .max_tokens = 8000}, config.model_count = 1;
  config.budget = (int)marks[COUNT(marks) - 1];
  config.folder = folder_create_temporary(arena, err);
  return config.folder && search(config, model, arena, err);
}

static bool measure_with_server(char **args, Arena *arena, Error *err) {
  SearchConfig config = config_defaults();
  Model served;
  config.models = &served, config.model_count = 1;
  config.budget = (int)strtol(args[0], NULL, 10);
  config.folder = args[2];
  return model_resolve(&served, arena, &(ModelConfig){"instant", .base_url = args[1]}, err) &&
         search(config, ask_server, arena, err);
}

int main(int argc, char **argv) {
  Arena arena = {0};
  Error err;
  bool ok = argc == 4 ? measure_with_server(argv + 1, &arena, &err) : measure_alone(&arena, &err);
  if (!ok) fprintf(stderr, "%s\n", err.message);
  arena_free(&arena);
  return ok ? 0 : (int)err.kind;
}
