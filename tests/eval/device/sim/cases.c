#include "tests/eval/device/sim/cases.h"

#include "tests/eval/device/sim/case_prelude.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name, *words;
  uint32_t blocks, threads;
  Verdict verdict;
} Case;

typedef VEC(Case) Cases;

static Case parse_case(const char *comment, const char *name) {
  char *rest;
  Case parsed = {.name = str_copy(test_arena, (Str){name, strcspn(name, ",)")})};
  parsed.blocks = strtoul(comment + strlen("// "), &rest, 10);
  parsed.threads = strtoul(rest + strlen(" x "), &rest, 10);
  Str line = {rest + 2, strcspn(rest + 2, "\n")}, verdict;
  str_split(&verdict, &line, ':');
  assert_true(verdict_parse(&parsed.verdict, str_copy(test_arena, verdict)));
  parsed.words = line.size ? str_copy(test_arena, str_trim(line)) : "";
  return parsed;
}

static Cases find_cases(const char *text) {
  static const char marker[] = "\nCASE(";
  Cases cases = {0};
  for (const char *at = text; (at = strstr(at, marker)); at++)
    PUSH(test_arena, cases,
         parse_case((char *)memrchr(text, '\n', at - text) + 1, at + strlen(marker)));
  assert_true(cases.count);
  return cases;
}

static void load_cases(Rig *rig, const char *text, const Case *cases, size_t count) {
  Buffer names = {.arena = test_arena};
  for (size_t i = 0; i < count; i++) buffer_printf(&names, "%s%s", i ? " " : "", cases[i].name);
  rig_load(rig, text, buffer_text(&names));
}

static bool needs_checks(const Finding *finding) {
  static const char *const words[] = {"initialised", "undefined", "barrier", "still running"};
  for (size_t i = 0; i < COUNT(words); i++)
    if (strstr(finding->message, words[i])) return true;
  return finding->verdict == VERDICT_RACE;
}

// The full run has optimised code, and reaches memory through its caches.
static bool full_run_agrees(Rig *rig, const SimResult *checked) {
  if (needs_checks(&checked->finding)) return true;
  const int *y = rig_read(rig, 1);
  SimResult full;
  rig->device->sim->run_full(&full, test_arena, rig->device, rig_request(rig), (FullRun){0});
  return text_equal(full.finding.message, checked->finding.message) &&
         (full.finding.verdict || memcmp(y, rig_read(rig, 1), CASE_ELEMENTS * sizeof *y) == 0);
}

void cases_run(Rig *rig, const char *file) {
  const char *path = text_format(test_arena, "tests/eval/device/sim/kernels/%s", file);
  const char *text = text_format(test_arena, "%s%s", CASE_PRELUDE, test_read(path));
  Cases cases = find_cases(text);
  uint64_t x = rig_bind(rig, "x", ACCESS_INPUT, CASE_ELEMENTS),
           y = rig_bind(rig, "y", ACCESS_OUTPUT, CASE_ELEMENTS);
  uint64_t z = rig_bind(rig, "z", ACCESS_SCRATCH, CASE_ELEMENTS);
  load_cases(rig, text, cases.items, cases.count);
  Buffer failures = {.arena = test_arena};
  for (size_t i = 0; i < cases.count; i++) {
    const Case *wanted = &cases.items[i];
    SimResult result;
    rig->steps.count = 0;
    rig_launch(rig, i, wanted->blocks, wanted->threads, ARGS(x, y, z, CASE_ELEMENTS));
    rig->device->sim->check(&result, rig->device, rig_request(rig),
                            (CheckedRun){.stall_limit = 4000000});
    if (result.finding.verdict != wanted->verdict || !strstr(result.finding.message, wanted->words))
      buffer_printf(&failures, "\n%s: %s: %s", wanted->name, verdict_name(result.finding.verdict),
                    result.finding.message);
    if (!full_run_agrees(rig, &result))
      buffer_printf(&failures, "\n%s: the full run differs", wanted->name);
  }
  if (failures.size) FAIL_TEST("%s", buffer_text(&failures));
}
