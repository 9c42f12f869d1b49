#include "cmd/serve/shelf.h"

#include <sys/stat.h>

#include "eval/problem/import/pytorch.h"

typedef struct {
  const char *name;
  struct timespec changed; // when its file was; zero if that does not matter
  const Problem *problem;
} Kept;

struct Shelf {
  Invocation *invocation;
  Importer importer;
  VEC(Kept) kept;
};

Shelf *shelf_open(Invocation *invocation) {
  Shelf *shelf = NEW(invocation->arena, Shelf, 1);
  *shelf = (Shelf){invocation, .importer = invocation_importer(invocation, invocation->arena)};
  return shelf;
}

static const Problem *find_or_read(Shelf *shelf, const char *name, struct timespec changed,
                                   Error *err) {
  for (size_t i = 0; i < shelf->kept.count; i++) {
    const Kept *kept = &shelf->kept.items[i];
    if (text_equal(kept->name, name) && kept->changed.tv_sec == changed.tv_sec &&
        kept->changed.tv_nsec == changed.tv_nsec)
      return kept->problem;
  }
  Kept kept = {text_copy(shelf->invocation->arena, name), changed, NULL};
  kept.problem = import_problem(&shelf->importer, kept.name, err);
  console_flush_quietly(&shelf->invocation->log);
  if (kept.problem) PUSH(shelf->invocation->arena, shelf->kept, kept);
  return kept.problem;
}

const Problem *shelf_first(Shelf *shelf, const char *name, Error *err) {
  return find_or_read(shelf, name, (struct timespec){0}, err);
}

const Problem *shelf_latest(Shelf *shelf, Arena *arena, const char *name, Error *err) {
  struct stat status;
  if (pytorch_format.recognises(name) && stat(name, &status) == 0 && S_ISREG(status.st_mode))
    return find_or_read(shelf, name, status.st_ctim, err);
  Importer importer = invocation_importer(shelf->invocation, arena);
  const Problem *problem = import_problem(&importer, text_copy(arena, name), err);
  importer_rest(&importer);
  return problem;
}

bool shelf_gather(SetMembers *out, Shelf *shelf, Arena *arena, const char *set, Error *err) {
  Importer importer = invocation_importer(shelf->invocation, arena);
  bool ok = sets_gather(out, &importer, (Texts){&set, 1, 1}, err);
  importer_rest(&importer);
  return ok;
}
