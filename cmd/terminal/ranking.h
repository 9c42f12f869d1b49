// ranking.h: where a model's time goes, as `import --top` tells it.
#pragma once

#include "cmd/terminal/console.h"
#include "eval/problem/import/parts.h"

void ranking_print(Console *console, const Ranking *ranking, const DeviceInfo *device);
void ranking_to_json(cJSON *object, Arena *arena, const Ranking *ranking, const DeviceInfo *device);
