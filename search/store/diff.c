#include "search/store/diff.h"

#include <string.h>

#include "search/store/repository.h"

typedef struct {
  Arena *arena;
  Diff diff;
} Collector;

static int add_hunk(const git_diff_delta *delta UNUSED, const git_diff_hunk *hunk UNUSED,
                    void *context) {
  Collector *to = context;
  if (to->diff.count) PUSH(to->arena, to->diff, (DiffLine){LINE_GAP, str_of("…")});
  return 0;
}

static int add_line(const git_diff_delta *delta UNUSED, const git_diff_hunk *hunk UNUSED,
                    const git_diff_line *line, void *context) {
  static const char origins[] = {[LINE_KEPT] = GIT_DIFF_LINE_CONTEXT,
                                 [LINE_REMOVED] = GIT_DIFF_LINE_DELETION,
                                 [LINE_ADDED] = GIT_DIFF_LINE_ADDITION};
  Collector *to = context;
  Str text, rest = {line->content, line->content_len};
  const char *origin = memchr(origins, line->origin, sizeof origins);
  if (origin && str_split(&text, &rest, '\n'))
    PUSH(to->arena, to->diff,
         (DiffLine){(LineChange)(origin - origins), str_of(str_copy(to->arena, text))});
  return 0;
}

Diff diff_lines(Arena *arena, const char *before, const char *after) {
  repository_start_library();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  Collector collector = {.arena = arena};
  int status = git_diff_buffers(before, strlen(before), NULL, after, strlen(after), NULL, &options,
                                NULL, NULL, add_hunk, add_line, &collector);
  return *(Diff *)must_allocate(status == 0 ? &collector.diff : NULL);
}
