// How many slips in the bundled seeds the judge catches, beside KernelBench's rule.
//
//   bench_mutation [PROBLEM…]
//
// harmless/PROBLEM.txt lists the mutants that are still right, each under the reason why; those
// problems are the default. The exit status is 1 unless the judge accepts exactly the listed ones.
// Each mutant's two verdicts go to stderr.
#include <stdio.h>
#include <string.h>

#include "base/embed.h"
#include "bench/mutation/bare_device.h"
#include "bench/mutation/kernelbench.h"
#include "bench/mutation/mutate.h"
#include "eval/lang/cuda/compiler.h"
#include "eval/pool/local.h"
#include "eval/pool/pool.h"

extern const EmbeddedFile harmless_files[];

typedef struct {
  int mutants, harmless, by_judge, by_kernelbench;
} Tally;

typedef struct {
  Pool *pool;
  Device *bare;
  int compiler;
  Tally slips[SLIP_COUNT], all, timed;
  int misjudged;
} Bench;

// One problem's part of the benchmark.
typedef struct {
  Arena arena;
  Bench *bench;
  const Problem *problem;
  KernelBench *kernelbench;
  Texts harmless, fingerprints;
  Tally tally;
} Campaign;

static bool evaluate(Evaluation *out, Campaign *c, JobKind kind, Source kernel, Error *err) {
  pool_submit(c->bench->pool, &(Job){kind, c->problem, kernel, .seed = 1}, false, NULL);
  JobResult result;
  if (!pool_wait(&result, &c->arena, c->bench->pool, err)) return false;
  if (result.failed) *err = result.error;
  *out = result.evaluation;
  return !result.failed;
}

// A mutant counts if it compiles, and to other code than the seed and the mutants before it.
static bool is_new(bool *out, Campaign *c, Source kernel, Error *err) {
  Evaluation compiled;
  if (!evaluate(&compiled, c, JOB_COMPILE, kernel, err)) return false;
  *out = compiled.verdict == VERDICT_OK && !texts_contain(c->fingerprints, compiled.fingerprint);
  if (*out) PUSH(&c->arena, c->fingerprints, compiled.fingerprint);
  return true;
}

static bool try_mutant(Campaign *c, const Mutant *mutant, Error *err) {
  // KernelBench's rule runs at a smaller shape here, so it would be unfair to it to count these.
  bool counts, passes = true, is_timed = mutant->slip >= SLIP_TIMED_BARRIER;
  Evaluation judged;
  if (!is_new(&counts, c, mutant->source, err)) return false;
  if (!counts) return true;
  if (!evaluate(&judged, c, JOB_JUDGE, mutant->source, err) ||
      (!is_timed && !kernelbench_accepts(&passes, c->kernelbench, mutant->source, err)))
    return false;

  bool harmless = texts_contain(c->harmless, mutant->name);
  bool caught = judged.verdict != VERDICT_OK && judged.verdict != VERDICT_UNSUPPORTED &&
                judged.verdict != VERDICT_UNVERIFIED;
  Tally *tallies[] = {&c->bench->slips[mutant->slip], is_timed ? &c->bench->timed : &c->bench->all,
                      &c->tally};
  for (size_t i = 0; i < COUNT(tallies) - is_timed; i++) {
    tallies[i]->mutants++;
    tallies[i]->harmless += harmless;
    tallies[i]->by_judge += !harmless && caught;
    tallies[i]->by_kernelbench += !harmless && !passes;
  }
  c->bench->misjudged += caught == harmless;
  fprintf(stderr, "%-9s %-7s %-4s %s/%s\n", caught == harmless ? "MISJUDGED" : "",
          verdict_name(judged.verdict), passes ? "pass" : "fail", c->problem->name, mutant->name);
  return true;
}

static bool try_seed(Campaign *c, Source seed, Error *err) {
  Evaluation judged;
  bool passes;
  if (!evaluate(&judged, c, JOB_JUDGE, seed, err) ||
      !kernelbench_accepts(&passes, c->kernelbench, seed, err))
    return false;
  if (judged.verdict != VERDICT_OK)
    return FAIL(err, ERROR_INPUT, "%s is refused as it stands: %s", seed.name, judged.message);
  if (!passes) {
    fprintf(stderr, "%s is left out, since KernelBench's rule refuses it as it stands\n",
            seed.name);
    return true;
  }
  PUSH(&c->arena, c->fingerprints, judged.fingerprint);
  Mutants mutants = mutate(&c->arena, seed, c->problem);
  for (size_t i = 0; i < mutants.count; i++)
    if (!try_mutant(c, &mutants.items[i], err)) return false;
  return true;
}

static void print_tally(const char *name, Tally tally, const char *note) {
  int harmful = tally.mutants - tally.harmless;
  double percent = 100.0 / MAX(harmful, 1);
  printf("| %s | %d | %d | %d (%.0f%%) | %d (%.0f%%) | %s |\n", name, tally.mutants, tally.harmless,
         tally.by_judge, tally.by_judge * percent, tally.by_kernelbench,
         tally.by_kernelbench * percent, note);
}

static Texts read_harmless(Arena *arena, const char *problem) {
  Texts lines = {0};
  const char *text = embedded_text(harmless_files, text_format(arena, "%s.txt", problem));
  for (Str line, rest = str_of(text ? text : ""); str_split(&line, &rest, '\n');)
    PUSH(arena, lines, str_copy(arena, str_trim(line)));
  return lines;
}

static bool try_problem(Bench *bench, const char *name, Error *err) {
  Campaign c = {.bench = bench};
  c.harmless = read_harmless(&c.arena, name);
  c.problem = problem_load_bundled(&c.arena, name, err);
  if (c.problem)
    c.kernelbench = kernelbench_open(&c.arena, c.problem, bench->bare, bench->compiler, err);
  bool ok = c.problem && c.kernelbench;
  for (size_t i = 0; ok && i < c.problem->seeds.count; i++)
    ok = try_seed(&c, c.problem->seeds.items[i], err);
  if (ok) print_tally(name, c.tally, kernelbench_shape(c.kernelbench));
  arena_free(&c.arena);
  return ok;
}

static bool run(Bench *bench, Texts problems, Error *err) {
  puts("| | mutants | harmless | the judge catches | KernelBench's rule catches | its shape |\n"
       "|---|--:|--:|--:|--:|---|");
  for (size_t i = 0; i < problems.count; i++)
    if (!try_problem(bench, problems.items[i], err)) return false;
  for (Slip slip = 0; slip < SLIP_TIMED_BARRIER; slip++)
    print_tally(slip_name(slip), bench->slips[slip], "");
  print_tally("all at any shape", bench->all, "");
  for (Slip slip = SLIP_TIMED_BARRIER; slip < SLIP_COUNT; slip++)
    print_tally(slip_name(slip), bench->slips[slip], "not run");
  print_tally("all at the timed shape", bench->timed, "not run");
  return true;
}

static Texts choose_problems(Arena *arena, int argc, char **argv) {
  Texts names = {0};
  for (int i = 1; i < argc; i++) PUSH(arena, names, argv[i]);
  for (const EmbeddedFile *file = harmless_files; argc == 1 && file->path; file++)
    PUSH(arena, names, str_copy(arena, str_between(file->path, strrchr(file->path, '.'))));
  return names;
}

int main(int argc, char **argv) {
  Arena arena = {0};
  Error err;
  Bench bench = {.pool = pool_open(&(PoolConfig){"sim", .runners = 1}, &err)};
  Compiler *compiler = bench.pool ? compiler_start((Texts){0}, false, &err) : NULL;
  bench.compiler = compiler ? compiler_connect(compiler, &err) : -1;
  if (bench.compiler >= 0) bench.bare = bare_open(&bench.pool->device.chip);
  bool ok = bench.bare && run(&bench, choose_problems(&arena, argc, argv), &err);
  if (!ok) fprintf(stderr, "bench_mutation: %s\n", err.message);
  if (bench.bare) bench.bare->ops->close(bench.bare);
  compiler_stop(compiler);
  if (bench.pool) pool_close(bench.pool);
  arena_free(&arena);
  return ok ? bench.misjudged > 0 : (int)err.kind;
}
