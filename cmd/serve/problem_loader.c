#include "cmd/serve/problem_loader.h"

#include <sys/stat.h>

#include "eval/problem/import/pytorch.h"

typedef struct {
  const char *name;
  struct timespec changed; // when its file was; zero if that does not matter
  const Problem *problem;
} LoadedProblem;

struct ProblemLoader {
  Invocation *invocation;
  Importer importer;
  VEC(LoadedProblem) kept;
};

ProblemLoader *problem_loader_open(Invocation *invocation) {
  ProblemLoader *loader = NEW(invocation->arena, ProblemLoader, 1);
  *loader =
      (ProblemLoader){invocation, .importer = invocation_importer(invocation, invocation->arena)};
  return loader;
}

static const Problem *find_or_read(ProblemLoader *loader, const char *name, struct timespec changed,
                                   Error *err) {
  for (size_t i = 0; i < loader->kept.count; i++) {
    const LoadedProblem *kept = &loader->kept.items[i];
    if (text_equal(kept->name, name) && kept->changed.tv_sec == changed.tv_sec &&
        kept->changed.tv_nsec == changed.tv_nsec)
      return kept->problem;
  }
  LoadedProblem kept = {text_copy(loader->invocation->arena, name), changed, NULL};
  kept.problem = import_problem(&loader->importer, kept.name, err);
  console_flush_quietly(&loader->invocation->log);
  if (kept.problem) PUSH(loader->invocation->arena, loader->kept, kept);
  return kept.problem;
}

const Problem *problem_loader_first(ProblemLoader *loader, const char *name, Error *err) {
  return find_or_read(loader, name, (struct timespec){0}, err);
}

const Problem *problem_loader_latest(ProblemLoader *loader, Arena *arena, const char *name,
                                     Error *err) {
  struct stat status;
  if (pytorch_format.recognises(name) && stat(name, &status) == 0 && S_ISREG(status.st_mode))
    return find_or_read(loader, name, status.st_ctim, err);
  Importer importer = invocation_importer(loader->invocation, arena);
  const Problem *problem = import_problem(&importer, text_copy(arena, name), err);
  importer_rest(&importer);
  return problem;
}

bool problem_loader_gather(SetMembers *out, ProblemLoader *loader, Arena *arena, const char *set,
                           Error *err) {
  Importer importer = invocation_importer(loader->invocation, arena);
  bool ok = sets_gather(out, &importer, (Texts){&set, 1, 1}, err);
  importer_rest(&importer);
  return ok;
}
