#include "tests/doubles/model/answer.h"

#include "base/unicode.h"

enum { CHARACTERS_IN_A_DELTA = 40 };

static const char *quote(Arena *arena, const char *text) {
  if (!text) return "null";
  cJSON *holder = json_new_object(arena);
  return json_print(arena, cJSON_AddStringToObject(holder, "text", text));
}

// An event for each piece of `text`: `before`, the piece as a JSON string, and `after`.
static void put_deltas(Buffer *out, const char *before, const char *text, const char *after) {
  for (Str rest = str_of(text ? text : ""); rest.size;) {
    const char *begin = rest.data;
    for (int i = 0; i < CHARACTERS_IN_A_DELTA && rest.size; i++) unicode_next(&rest);
    const char *piece = str_copy(out->arena, str_between(begin, rest.data));
    buffer_printf(out, "%s%s%s\n\n", before, quote(out->arena, piece), after);
  }
}

static const char *openai_usage(Arena *arena, const ScriptedReply *reply) {
  if (reply->no_usage) return "null";
  return text_format(arena,
                     "{\"prompt_tokens\":%d,\"completion_tokens\":%d,\"total_tokens\":%d,"
                     "\"prompt_tokens_details\":{\"cached_tokens\":%d}}",
                     reply->input_tokens, reply->output_tokens,
                     reply->input_tokens + reply->output_tokens, reply->cached_tokens);
}

static void openai_plain(Buffer *out, const ScriptedReply *reply) {
  buffer_printf(out,
                "{\"object\":\"chat.completion\",\"choices\":[{\"message\":{\"role\":\"assistant\","
                "\"content\":%s,\"reasoning_content\":%s,\"refusal\":%s},\"finish_reason\":\"%s\"}]"
                ",\"usage\":%s}",
                quote(out->arena, reply->text), quote(out->arena, reply->reasoning),
                quote(out->arena, reply->refusal), reply->cut_off ? "length" : "stop",
                openai_usage(out->arena, reply));
}

static void openai_stream(Buffer *out, const ScriptedReply *reply) {
  const char *open = "data: {\"choices\":[{\"delta\":{", *close = "},\"finish_reason\":null}]}";
  buffer_printf(out, ": processing\n\n%s\"role\":\"assistant\",\"content\":null%s\n\n", open,
                close);
  put_deltas(out, text_format(out->arena, "%s\"reasoning_content\":", open), reply->reasoning,
             close);
  put_deltas(out, text_format(out->arena, "%s\"content\":", open), reply->text, close);
  put_deltas(out, text_format(out->arena, "%s\"refusal\":", open), reply->refusal, close);
  buffer_printf(out, "%s},\"finish_reason\":\"%s\"}]}\n\n", open,
                reply->cut_off ? "length" : "stop");
  buffer_printf(out, "data: {\"choices\":[],\"usage\":%s}\n\n", openai_usage(out->arena, reply));
  buffer_puts(out, "data: [DONE]\n\n");
}

static const char *anthropic_usage(Arena *arena, const ScriptedReply *reply, int output_tokens) {
  if (reply->no_usage) return "null";
  return text_format(
      arena, "{\"input_tokens\":%d,\"cache_read_input_tokens\":%d,\"output_tokens\":%d}",
      reply->input_tokens - reply->cached_tokens, reply->cached_tokens, output_tokens);
}

static const char *anthropic_stop(Arena *arena, const ScriptedReply *reply) {
  if (reply->refusal)
    return text_format(arena, "\"stop_reason\":\"refusal\",\"stop_details\":{\"explanation\":%s}",
                       quote(arena, reply->refusal));
  return text_format(arena, "\"stop_reason\":\"%s\"", reply->cut_off ? "max_tokens" : "end_turn");
}

static void anthropic_plain(Buffer *out, const ScriptedReply *reply) {
  buffer_printf(out,
                "{\"type\":\"message\",\"content\":[{\"type\":\"thinking\",\"thinking\":%s},"
                "{\"type\":\"text\",\"text\":%s}],%s,\"usage\":%s}",
                quote(out->arena, reply->reasoning), quote(out->arena, reply->text),
                anthropic_stop(out->arena, reply),
                anthropic_usage(out->arena, reply, reply->output_tokens));
}

// The event's name, and its data as far as the type.
static const char *anthropic_event(Arena *arena, const char *type) {
  return text_format(arena, "event: %s\ndata: {\"type\":\"%s\"", type, type);
}

static void anthropic_block(Buffer *out, int index, const char *kind, const char *text) {
  Arena *arena = out->arena;
  buffer_printf(out, "%s,\"index\":%d,\"content_block\":{\"type\":\"%s\",\"%s\":\"\"}}\n\n",
                anthropic_event(arena, "content_block_start"), index, kind, kind);
  put_deltas(out,
             text_format(arena, "%s,\"index\":%d,\"delta\":{\"type\":\"%s_delta\",\"%s\":",
                         anthropic_event(arena, "content_block_delta"), index, kind, kind),
             text, "}}");
  buffer_printf(out, "%s,\"index\":%d}\n\n", anthropic_event(arena, "content_block_stop"), index);
}

static void anthropic_stream(Buffer *out, const ScriptedReply *reply) {
  Arena *arena = out->arena;
  buffer_printf(out, "%s,\"message\":{\"content\":[],\"stop_reason\":null,\"usage\":%s}}\n\n",
                anthropic_event(arena, "message_start"), anthropic_usage(arena, reply, 1));
  buffer_printf(out, "%s}\n\n", anthropic_event(arena, "ping"));
  if (reply->reasoning) anthropic_block(out, 0, "thinking", reply->reasoning);
  anthropic_block(out, reply->reasoning != NULL, "text", reply->text);
  buffer_printf(out, "%s,\"delta\":{%s},\"usage\":{\"output_tokens\":%d}}\n\n",
                anthropic_event(arena, "message_delta"), anthropic_stop(arena, reply),
                reply->no_usage ? 0 : reply->output_tokens);
  buffer_printf(out, "%s}\n\n", anthropic_event(arena, "message_stop"));
}

static void responses_plain(Buffer *out, const ScriptedReply *reply) {
  buffer_printf(
      out,
      "{\"status\":\"%s\",\"error\":null,\"output\":[{\"type\":\"message\",\"content\":[{"
      "\"text\":%s,\"refusal\":%s}]}],\"usage\":{\"input_tokens\":%d,\"output_tokens\":%d,"
      "\"input_tokens_details\":{\"cached_tokens\":%d}}}",
      reply->cut_off ? "incomplete" : "completed", quote(out->arena, reply->text),
      quote(out->arena, reply->refusal), reply->input_tokens, reply->output_tokens,
      reply->cached_tokens);
}

static void responses_stream(Buffer *out, const ScriptedReply *reply) {
  if (reply->reasoning) buffer_puts(out, "data: {\"item\":{\"type\":\"reasoning\"}}\n\n");
  put_deltas(out, "data: {\"type\":\"response.output_text.delta\",\"delta\":", reply->text, "}");
  buffer_puts(out, "data: {\"response\":");
  responses_plain(out, reply);
  buffer_puts(out, "}\n\n");
}

static void ollama_end(Buffer *out, const ScriptedReply *reply, const char *text) {
  buffer_printf(out,
                "{\"message\":{\"content\":%s},\"done\":true,\"done_reason\":\"%s\","
                "\"prompt_eval_count\":%d,\"eval_count\":%d}",
                quote(out->arena, text), reply->cut_off ? "length" : "stop", reply->input_tokens,
                reply->output_tokens);
}

static void ollama_plain(Buffer *out, const ScriptedReply *reply) {
  ollama_end(out, reply, reply->text);
}

static void ollama_stream(Buffer *out, const ScriptedReply *reply) {
  put_deltas(out, "{\"message\":{\"content\":", reply->text, "},\"done\":false}");
  ollama_end(out, reply, "");
}

Answer answer_compose(Arena *arena, const SeenRequest *request, ScriptedReply reply) {
  static const struct {
    const char *path;
    void (*write[2])(Buffer *, const ScriptedReply *);
  } protocols[] = {{"/messages", {anthropic_plain, anthropic_stream}},
                   {"/responses", {responses_plain, responses_stream}},
                   {"/api/chat", {ollama_plain, ollama_stream}},
                   {"", {openai_plain, openai_stream}}};
  size_t spoken = 0;
  while (!text_ends_with(request->path, protocols[spoken].path)) spoken++;
  if (!reply.status) reply.status = 200;
  if (!reply.input_tokens) reply.input_tokens = 1000;
  if (!reply.output_tokens) reply.output_tokens = 100;
  bool stream = reply.status == 200 && !reply.plain && json_is_true(request->body, "stream");
  Buffer body = {.arena = arena};
  if (reply.body)
    buffer_puts(&body, reply.body);
  else if (reply.status == 200)
    protocols[spoken].write[stream](&body, &reply);
  else
    buffer_printf(&body, "{\"error\":{\"message\":%s}}", quote(arena, reply.text));
  return (Answer){reply.status, stream ? "text/event-stream" : "application/json",
                  buffer_text(&body)};
}
