#include "cmd/cli/invocation.h"

#include "base/file.h"
#include "base/ledger.h"
#include "base/rng.h"
#include "base/unicode.h"
#include "cmd/report/document_formats.h"

bool args_given(const CommonArgs *args, const char *option) {
  return texts_contain(args->given, option);
}

void invocation_tell(void *invocation, const char *text) {
  Console *log = &((Invocation *)invocation)->log;
  console_print(log, YELLOW, "%s\n", text);
  console_flush_quietly(log);
}

uint64_t invocation_seed(const Invocation *invocation) {
  return args_given(&invocation->args, "seed") ? invocation->args.seed : rng_entropy();
}

bool invocation_prepare_output(Invocation *invocation, const char *path, Error *err) {
  if (folder_exists(path) || !*path_name(path))
    return FAIL(err, ERROR_INPUT, "%s is a folder; --out needs the name of a file", path);
  return folder_create(path_folder(invocation->arena, path), err);
}

bool invocation_save(Invocation *invocation, const char *path, Str content, Error *err) {
  const char *kept;
  if (!ledger_write_keeping(&kept, invocation->arena, path, content, err)) return false;
  if (kept)
    invocation_tell(
        invocation,
        text_format(invocation->arena, "%s may hold your edits, so it is kept as %s", path, kept));
  return true;
}

// JSON escapes only some of the characters that a terminal acts on.
static bool print_json_text(Invocation *invocation, const char *text, Error *err) {
  if (invocation->out.terminal) text = unicode_printable(&invocation->out.arena, text);
  console_put_raw(&invocation->out, str_of(text));
  return console_flush(&invocation->out, err);
}

bool invocation_print_json(Invocation *invocation, const cJSON *json, Error *err) {
  Arena *arena = &invocation->out.arena;
  return print_json_text(invocation, text_format(arena, "%s\n", json_print(arena, json)), err);
}

bool invocation_print_document(Invocation *invocation, const Document *document, const char *format,
                               Error *err) {
  Buffer content = {.arena = invocation->arena};
  if (!document_print(&content, document, format, err)) return false;
  if (text_equal(format, "json")) return print_json_text(invocation, buffer_text(&content), err);
  console_put_raw(&invocation->out, buffer_str(&content));
  return console_flush(&invocation->out, err);
}
