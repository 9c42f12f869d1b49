// ollama.h: Ollama's own chat API. Its chat completions cannot ask for a longer context.
#pragma once

#include "search/llm/protocol.h"

extern const Protocol ollama_chat;
