#include "search/select/guidance.h"

#include <string.h>
#include <strings.h>

#include "base/unicode.h"

// A new version is taken to be as good as its parent, with the weight of so many replies.
enum { INHERITED_USES = 6 };

double guidebook_score(const Guidebook *book, const Guidance *version) {
  const Guidance *parent = version->parent < 0 ? NULL : book->all.items[version->parent];
  double inherited = parent ? parent->reward / (parent->uses + INHERITED_USES) : 0;
  return (version->reward + INHERITED_USES * inherited) / (version->uses + INHERITED_USES);
}

// Of equals, the latest for `sign` 1 and the earliest for −1.
static size_t extreme(const Guidebook *book, double sign) {
  size_t found = 0;
  for (size_t i = 1; i < book->live_count; i++) {
    double lead = guidebook_score(book, book->live[i]) - guidebook_score(book, book->live[found]);
    if (sign > 0 ? lead >= 0 : lead < 0) found = i;
  }
  return found;
}

const Guidance *guidebook_best(const Guidebook *book) {
  return book->live_count ? book->live[extreme(book, 1)] : NULL;
}

void guidebook_add(Guidebook *book, Arena *arena, const char *key, int parent, int written) {
  Guidance *version = NEW(arena, Guidance, 1);
  *version = (Guidance){.id = (int)book->all.count,
                        .parent = parent,
                        .written = written,
                        .key = text_copy(arena, key)};
  PUSH(arena, book->all, version);
  size_t slot = book->live_count < MAX_LIVE_GUIDANCE ? book->live_count++ : extreme(book, -1);
  book->live[slot] = version;
}

typedef struct {
  Str title, body;
} Section;

// The next line that starts with "## ", or the end of the text.
static const char *find_heading(const char *text) {
  if (text_starts_with(text, "## ")) return text;
  const char *found = strstr(text, "\n## ");
  return found ? found + 1 : text + strlen(text);
}

static bool next_section(Section *out, const char **cursor) {
  const char *heading = find_heading(*cursor);
  if (!*heading) return false;
  const char *body = strchrnul(heading, '\n');
  *cursor = find_heading(body);
  *out = (Section){str_trim(str_between(heading + 3, body)), str_trim(str_between(body, *cursor))};
  return true;
}

static Str find_body(const char *text, Str title) {
  for (Section section; next_section(&section, &text);)
    if (section.title.size == title.size &&
        strncasecmp(section.title.data, title.data, title.size) == 0)
      return section.body;
  return str_of("");
}

const char *guidance_revise(Arena *arena, const char *text, const char *revision) {
  Buffer revised = {.arena = arena};
  buffer_append(&revised, str_between(text, find_heading(text)));
  bool changed = false;
  for (Section section; next_section(&section, &text);) {
    Str body = find_body(revision, section.title);
    if (body.size && !str_equal(body, section.body)) {
      section.body = str_of(unicode_truncate(arena, str_copy(arena, body), GUIDANCE_SECTION_BYTES));
      changed = true;
    }
    buffer_printf(&revised, "## %.*s\n%.*s\n%s", STR_ARG(section.title), STR_ARG(section.body),
                  *text ? "\n" : "");
  }
  return changed ? buffer_text(&revised) : NULL;
}
