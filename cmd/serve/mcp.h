// mcp.h: the Model Context Protocol, for a server that offers tools.
//
// It speaks the revisions that start with `initialize`, and those whose every request names its
// version. prompts/mcp/ describes the tools to the model, with the schemas that calls must fit.
#pragma once

#include "cmd/serve/rpc.h"

// It is open until one of the functions below ends it or the client cancels it. Either frees the
// arena, so work that must then stop is given to arena_defer.
typedef struct {
  Arena *arena;
  StdioServer *stdio;
  void *context; // of mcp_serve

  RpcRequest *request;
  const struct Revision *revision;
  const cJSON *progress_token;
  int progress;
} ToolCall;

// A list of these ends with a NULL name.
typedef struct {
  const char *name;
  // Ends the call, now or later, unless it fails. The arguments last only until it returns.
  bool (*begin)(ToolCall *call, const cJSON *arguments, Error *err);
} Tool;

bool mcp_serve(Arena *arena, StdioServer *stdio, const Tool *tools, void *context, Error *err);

void tool_answer(ToolCall *call, const cJSON *object);
void tool_answer_text(ToolCall *call, const char *text);

// The model reads the message, and may call again.
void tool_fail(ToolCall *call, const Error *error);

// Tells a client that asked for it.
void tool_progress(ToolCall *call, int done, int total);
