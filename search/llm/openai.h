// openai.h: OpenAI's two APIs: chat completions, which most other servers speak too, and Responses.
#pragma once

#include "search/llm/protocol.h"

extern const Protocol openai_chat, openai_responses;
