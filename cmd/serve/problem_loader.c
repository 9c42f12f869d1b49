#include "cmd/serve/problem_loader.h"

#include <sys/stat.h>

#include "base/file.h"
#include "cmd/cli/import_options.h"
#include "eval/problem/import/pytorch.h"

typedef struct {
  const char *name;
  struct timespec changed; // when its file was; zero if that does not matter
  const Problem *problem;
} LoadedProblem;

struct ProblemLoader {
  Invocation *invocation;
  Importer importer;
  PathScope scope;
  VEC(LoadedProblem) kept;
};

ProblemLoader *problem_loader_open(Invocation *invocation, Texts allowed_paths, Error *err) {
  ProblemLoader *loader = NEW(invocation->arena, ProblemLoader, 1);
  *loader =
      (ProblemLoader){invocation, .importer = invocation_importer(invocation, invocation->arena)};
  return path_scope_open(&loader->scope, invocation->arena, allowed_paths, err) ? loader : NULL;
}

const PathScope *problem_loader_scope(const ProblemLoader *loader) {
  return &loader->scope;
}

// A file that did not load is no problem, so its text is not for the client. Messages indent the
// lines that they quote.
static const char *without_quotes(Arena *arena, const char *message) {
  Texts lines = {0};
  for (Str line, rest = str_of(message); str_split(&line, &rest, '\n');)
    if (*line.data != ' ') PUSH(arena, lines, str_copy(arena, line));
  return texts_join(arena, lines, "\n");
}

static bool check_name(const ProblemLoader *loader, Arena *arena, const char *name, Error *err) {
  return text_equal(path_real_name(arena, name), "problem.json") ||
         file_exists(path_join(arena, name, "problem.json")) ||
         path_scope_check(&loader->scope, NULL, name, err);
}

// A problem that was imported from a file has that file as its folder.
static bool check_links(const ProblemLoader *loader, Arena *arena, const Problem *problem,
                        Error *err) {
  const char *folder = problem->folder;
  bool ok = check_name(loader, arena, folder, err);
  for (size_t i = 0; ok && i < problem->files.count; i++)
    ok = path_scope_check(&loader->scope, folder,
                          path_join(arena, folder, problem->files.items[i].name), err);
  for (size_t i = 0; ok && i < problem->data.count; i++)
    ok = path_scope_check(&loader->scope, folder,
                          path_join(arena, folder, problem->data.items[i].name), err);
  return ok;
}

static const Problem *load(const ProblemLoader *loader, Importer *importer, const char *name,
                           Error *err) {
  Arena *arena = importer->arena;
  if (!check_name(loader, arena, name, err)) return NULL;
  const Problem *problem = import_problem(importer, name, err);
  if (!problem) error_set(err, err->kind, "%s", without_quotes(arena, err->message));
  return problem && check_links(loader, arena, problem, err) ? problem : NULL;
}

static const Problem *find_or_read(ProblemLoader *loader, const char *name, struct timespec changed,
                                   Error *err) {
  EACH (kept, loader->kept) {
    if (text_equal(kept->name, name) && kept->changed.tv_sec == changed.tv_sec &&
        kept->changed.tv_nsec == changed.tv_nsec)
      return kept->problem;
  }
  LoadedProblem kept = {text_copy(loader->invocation->arena, name), changed, NULL};
  kept.problem = load(loader, &loader->importer, kept.name, err);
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
  const Problem *problem = load(loader, &importer, text_copy(arena, name), err);
  importer_rest(&importer);
  return problem;
}

bool problem_loader_gather(SetMembers *out, ProblemLoader *loader, Arena *arena, const char *set,
                           Error *err) {
  Importer importer = invocation_importer(loader->invocation, arena);
  bool ok =
      check_name(loader, arena, set, err) && sets_gather(out, &importer, (Texts){&set, 1, 1}, err);
  importer_rest(&importer);
  for (size_t i = 0; ok && i < out->count; i++) {
    SetMember *member = &out->items[i];
    if (member->problem)
      ok = check_links(loader, arena, member->problem, err);
    else
      member->failure = without_quotes(arena, member->failure);
  }
  return ok;
}
