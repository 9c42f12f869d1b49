// bench_judge CORES PROBLEM…: what it takes to judge a kernel on the simulator.
//
// For each problem it starts a pool, as `kernelite eval` does, and judges the first seed or else
// the baseline. Then, as a search would, it judges a wrong kernel: the same one, with every block
// taking itself for the first. Times include compiling. CPU time and memory are of both together.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "eval/pool/local.h"
#include "eval/pool/pool.h"

enum { COLD, WRONG, CPU, MEMORY, FIGURES };

static const char *const headings[FIGURES] = {"cold, s", "wrong, s", "CPU, s", "peak, GB"};

static bool judge(Verdict *out, Arena *arena, Pool *pool, const Job *job, Error *err) {
  JobResult result;
  pool_submit(pool, job, false, NULL);
  if (!pool_wait(&result, arena, pool, err)) return false;
  *out = result.evaluation.verdict;
  return !result.failed || FAIL(err, result.error.kind, "%s", result.error.message);
}

// A block knows its place by its index, or by a ticket. The macros come after the headers, which
// would otherwise have to be compiled anew.
static const char *spoil(Arena *arena, const char *source) {
  const char *rest = source;
  for (const char *line; (line = strstr(rest, "#include"));) rest = strchrnul(line, '\n');
  return text_format(arena, "%.*s\n#define blockIdx uint3{}\n#define atomicAdd(...) 0\n%s",
                     (int)(rest - source), source, rest);
}

static bool judge_both(double *figures, Arena *arena, Pool *pool, Job job, Error *err) {
  Verdict right, wrong;
  if (!judge(&right, arena, pool, &job, err)) return false;
  double between = clock_now();
  figures[COLD] += between;
  job.kernel.text = spoil(arena, job.kernel.text);
  if (!judge(&wrong, arena, pool, &job, err)) return false;
  figures[WRONG] = clock_now() - between;
  return (right == VERDICT_OK && wrong >= VERDICT_WRONG) ||
         FAIL(err, ERROR_INPUT, "%s: the verdicts are %s and %s", job.kernel.name,
              verdict_name(right), verdict_name(wrong));
}

static bool time_problem(double *figures, const char *name, int cores, Error *err) {
  Arena arena = {0};
  figures[COLD] = -clock_now();
  const Problem *problem = problem_load(&arena, name, err);
  Pool *pool = problem ? pool_open(&(PoolConfig){"sim", .runners = cores}, err) : NULL;
  bool ok =
      pool && judge_both(figures, &arena, pool,
                         (Job){JOB_JUDGE, problem,
                               problem->seeds.count ? problem->seeds.items[0] : problem->baseline,
                               .seed = 1},
                         err);
  if (pool) pool_close(pool);
  arena_free(&arena);
  return ok;
}

static double seconds_in(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

// In a process of its own, whose use takes in that of all that it started. The peak is that of the
// largest one, which is the runner or the compiler.
static bool measure(double *figures, const char *name, int cores) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    Error err;
    bool ok = time_problem(figures, name, cores, &err);
    if (!ok) fprintf(stderr, "%s\n", err.message);
    _exit(!ok);
  }
  int status;
  struct rusage use;
  if (child < 0 || wait4(child, &status, 0, &use) < 0 || status) return false;
  figures[CPU] = seconds_in(use.ru_utime) + seconds_in(use.ru_stime);
  figures[MEMORY] = (double)use.ru_maxrss * KIB / 1e9;
  return true;
}

static void print_row(const char *name, const double *figures) {
  printf("%-32s", name);
  for (size_t i = 0; i < FIGURES; i++) printf(" %9.2f", figures[i]);
  printf("\n");
}

int main(int argc, char **argv) {
  if (argc < 3) return fputs("usage: bench_judge CORES PROBLEM...\n", stderr), ERROR_INPUT;
  double means[FIGURES] = {1, 1, 1, 1}, worst[FIGURES] = {0};
  double *figures =
      mmap(NULL, sizeof worst, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (figures == MAP_FAILED) return perror("mmap"), ERROR_ENVIRONMENT;
  printf("%-32s", "");
  for (size_t i = 0; i < FIGURES; i++) printf(" %9s", headings[i]);
  printf("\n");
  for (int problem = 2; problem < argc; problem++) {
    if (!measure(figures, argv[problem], (int)strtol(argv[1], NULL, 10))) return 1;
    print_row(argv[problem], figures);
    for (size_t i = 0; i < FIGURES; i++) {
      means[i] *= pow(figures[i], 1.0 / (argc - 2));
      worst[i] = fmax(worst[i], figures[i]);
    }
  }
  print_row("geometric mean", means);
  print_row("worst", worst);
  return 0;
}
